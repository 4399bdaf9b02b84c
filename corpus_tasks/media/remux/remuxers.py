"""This module lists the remuxers. Each is a cutter, and the header fixes that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska import header_edits
from corpus_tasks.media.remux.muxers import cut_off_avi, is_cut_off_avi, mp4_muxer, same_muxer
from corpus_tasks.media.remux.remux_input import AVI, MATROSKA, RemuxInput, probe_input
from corpus_tasks.media.remux.stream_copy import copy_ranges
from corpus_tasks.media.remux.time_ranges import TimeRange, choose_ranges
from corpus_tasks.media.tools import run_tool
from corpus_tasks.model.methods import Method
from corpus_tasks.model.windows import Window, merged
from media_common.tool_quirks import KEEP_TRACK_ORDER

_Spans = tuple[Window, ...]
Cutter = Callable[[RemuxInput, Sequence[TimeRange], Path], _Spans]
Fix = Callable[[RemuxInput, Path], None]

# One track's IETF language takes at most this much of the header.
_IETF_BYTES = 24
# mkvmerge cuts at the first keyframe from a time on, so aim just before the one that is meant.
_EARLY = 0.002


@dataclass(frozen=True, slots=True)
class Remuxer:
    """One way to cut by a remux: a cutter, and the header fixes that follow it."""

    cutter: Cutter
    fixes: tuple[Fix, ...] = ()
    matroska_only: bool = False

    def suits(self, container: str) -> bool:
        return container == MATROSKA if self.matroska_only else bool(container)

    def cut(self, source: Path, windows: Sequence[Window], target: Path) -> _Spans:
        # The suffix stays, because ffmpeg knows some containers by nothing else.
        is_plain = source.suffix.isascii() and source.suffix[1:].isalnum()
        link = target.with_name("remux-source" + (source.suffix[:8] if is_plain else ""))
        link.symlink_to(source.resolve(strict=True))
        try:
            sample = probe_input(link)
            kept = self.cutter(sample, choose_ranges(sample, windows), target)
            for fix in self.fixes:
                fix(sample, target)
        finally:
            link.unlink()
        return merged(kept)


def _mkvmerge(sample: RemuxInput, parts: Sequence[TimeRange], target: Path) -> _Spans:
    """Cut with mkvmerge, which keeps timestamps as they are but can only end at a keyframe."""
    spans = merged(Window(0 if p.at_head else p.start, p.next_key) for p in parts)
    times = [f"{_split_time(span.start)}-{_split_time(span.end)}" for span in spans]
    if parts[-1].at_tail:
        times[-1] = f"{_split_time(spans[-1].start)}-"
    has_statistics = any(key.startswith("BPS") for track in sample.tracks for key in track.tags)
    run_tool(
        *("mkvmerge", "--quiet", "--deterministic", "1", "--output", f"./{target.name}"),
        *(() if has_statistics else ("--disable-track-statistics-tags",)),
        *(("--webm",) if sample.is_webm else ()),
        *KEEP_TRACK_ORDER,
        *("--split", "parts:" + ",+".join(times), sample.link.name),
        folder=sample.folder,
    )
    if not target.exists():
        raise CannotCut("mkvmerge found no keyframe in the windows")
    return tuple(Window(max(start - sample.origin, 0), end - sample.origin) for start, end in spans)


def _split_time(seconds: float) -> str:
    return f"{max(seconds - _EARLY, 0):.3f}s"


def _ffmpeg(sample: RemuxInput, parts: Sequence[TimeRange], target: Path) -> _Spans:
    kept = copy_ranges(sample, parts, same_muxer(sample), target)
    if sample.container == AVI and parts[-1].at_tail and is_cut_off_avi(sample.link):
        cut_off_avi(target)
    return kept


def _ffmpeg_as_mp4(sample: RemuxInput, parts: Sequence[TimeRange], target: Path) -> _Spans:
    return copy_ranges(sample, parts, mp4_muxer(sample), target)


def _ffmpeg_with_padding(sample: RemuxInput, parts: Sequence[TimeRange], target: Path) -> _Spans:
    """Cut with ffmpeg, and pad the first track's name to leave room in the header.

    Without that room, mkvpropedit moves a header that grows behind the clusters.
    """
    padded = sample.tracks[0].tags.get("title", "") + "_" * _IETF_BYTES * (len(sample.tracks) + 1)
    muxer = same_muxer(sample)
    options = ("-metadata:s:0", f"title={padded}", *muxer.options)
    return copy_ranges(sample, parts, replace(muxer, options=options), target)


def _set_ietf_languages(sample: RemuxInput, clip: Path) -> None:
    """Add IETF languages in the room that `_ffmpeg_with_padding` left."""
    name = sample.tracks[0].tags.get("title")
    edits = ["--edit", "track:1", *(("--set", f"name={name}") if name else ("--delete", "name"))]
    for number, track in enumerate(sample.tracks, start=1):
        language = track.tags.get("language", "und")
        edits += ["--edit", f"track:{number}", "--set", f"language-ietf={language}"]
    run_tool("mkvpropedit", "--quiet", f"./{clip.name}", *edits, folder=sample.folder)


def _strip_ietf_languages(_: RemuxInput, clip: Path) -> None:
    header_edits.strip_ietf_languages(clip)


def _strip_added_tags(sample: RemuxInput, clip: Path) -> None:
    if sample.container == MATROSKA and not sample.has_matroska_tags:
        header_edits.strip_tags(clip)


REMUXERS = {
    Method.MKVMERGE: Remuxer(_mkvmerge, matroska_only=True),
    Method.MKVMERGE_NOIETF: Remuxer(_mkvmerge, (_strip_ietf_languages,), matroska_only=True),
    Method.FFMPEG: Remuxer(_ffmpeg, (_strip_added_tags,)),
    Method.FFMPEG_FIXIETF: Remuxer(
        _ffmpeg_with_padding, (_set_ietf_languages, _strip_added_tags), matroska_only=True
    ),
    Method.FFMPEG_TAGS: Remuxer(_ffmpeg),
    Method.ARTIFICIAL_CONTAINER: Remuxer(_ffmpeg_as_mp4),
}
