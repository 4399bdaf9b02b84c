"""The ladder: each rung is a cutter, and the header fixes that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corpus_tasks.media.ladder import avi
from corpus_tasks.media.ladder.calls import call
from corpus_tasks.media.ladder.ffmpeg import copy_pieces
from corpus_tasks.media.ladder.mkvmerge import split_pieces
from corpus_tasks.media.ladder.muxers import mp4_muxer, same_muxer
from corpus_tasks.media.ladder.pieces import Piece, find_pieces
from corpus_tasks.media.ladder.survey import AVI, MATROSKA, Survey, take_survey
from corpus_tasks.media.matroska import surgery
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window, merged

Cutter = Callable[[Survey, Sequence[Piece], Path], tuple[Window, ...]]
Fix = Callable[[Survey, Path], None]

# The most that one track's IETF language takes in the header.
_IETF_BYTES = 24


@dataclass(frozen=True, slots=True)
class Rung:
    cutter: Cutter
    fixes: tuple[Fix, ...] = ()
    matroska_only: bool = False

    def suits(self, container: str) -> bool:
        return container == MATROSKA if self.matroska_only else bool(container)

    def cut(self, source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
        # The suffix stays, because ffmpeg knows some containers by nothing else.
        is_plain = source.suffix.isascii() and source.suffix[1:].isalnum()
        link = target.with_name("ladder-source" + (source.suffix[:8] if is_plain else ""))
        link.symlink_to(source.resolve(strict=True))
        try:
            survey = take_survey(link)
            kept = self.cutter(survey, find_pieces(survey, windows), target)
            for fix in self.fixes:
                fix(survey, target)
        finally:
            link.unlink()
        return merged(kept)


def _ffmpeg(survey: Survey, pieces: Sequence[Piece], target: Path) -> tuple[Window, ...]:
    kept = copy_pieces(survey, pieces, same_muxer(survey), target)
    if survey.container == AVI and pieces[-1].at_tail and avi.is_cut_off(survey.link):
        avi.cut_off(target)
    return kept


def _ffmpeg_as_mp4(survey: Survey, pieces: Sequence[Piece], target: Path) -> tuple[Window, ...]:
    return copy_pieces(survey, pieces, mp4_muxer(survey), target)


def _ffmpeg_with_room(survey: Survey, pieces: Sequence[Piece], target: Path) -> tuple[Window, ...]:
    """Pads the first track's name: mkvpropedit moves a header that grows behind the clusters."""
    padded = survey.tracks[0].tags.get("title", "") + "_" * _IETF_BYTES * (len(survey.tracks) + 1)
    muxer = same_muxer(survey)
    options = ("-metadata:s:0", f"title={padded}", *muxer.options)
    return copy_pieces(survey, pieces, replace(muxer, options=options), target)


def _set_ietf_languages(survey: Survey, clip: Path) -> None:
    """In the room that `_ffmpeg_with_room` left."""
    name = survey.tracks[0].tags.get("title")
    edits = ["--edit", "track:1", *(("--set", f"name={name}") if name else ("--delete", "name"))]
    for number, track in enumerate(survey.tracks, start=1):
        language = track.tags.get("language", "und")
        edits += ["--edit", f"track:{number}", "--set", f"language-ietf={language}"]
    call("mkvpropedit", "--quiet", f"./{clip.name}", *edits, folder=survey.folder)


def _strip_ietf_languages(_: Survey, clip: Path) -> None:
    surgery.strip_ietf_languages(clip)


def _strip_added_tags(survey: Survey, clip: Path) -> None:
    if survey.container == MATROSKA and not survey.has_matroska_tags:
        surgery.strip_tags(clip)


RUNGS = {
    Method.MKVMERGE: Rung(split_pieces, matroska_only=True),
    Method.MKVMERGE_NOIETF: Rung(split_pieces, (_strip_ietf_languages,), matroska_only=True),
    Method.FFMPEG: Rung(_ffmpeg, (_strip_added_tags,)),
    Method.FFMPEG_FIXIETF: Rung(
        _ffmpeg_with_room, (_set_ietf_languages, _strip_added_tags), matroska_only=True
    ),
    Method.FFMPEG_TAGS: Rung(_ffmpeg),
    Method.ARTIFICIAL_CONTAINER: Rung(_ffmpeg_as_mp4),
}
