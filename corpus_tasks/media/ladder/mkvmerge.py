"""Cutting with mkvmerge, which keeps timestamps as they are but can only end at a keyframe."""

from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.ladder.calls import call
from corpus_tasks.media.ladder.pieces import Piece
from corpus_tasks.media.ladder.survey import Survey
from corpus_tasks.model.windows import Window, merged
from synthetic.tools import KEEP_TRACK_ORDER

# mkvmerge cuts at the first keyframe from a time on, so aim just before the one that is meant.
_EARLY = 0.002


def split_pieces(survey: Survey, pieces: Sequence[Piece], target: Path) -> tuple[Window, ...]:
    spans = merged(Window(0 if p.at_head else p.start, p.next_key) for p in pieces)
    parts = [f"{_time(span.start)}-{_time(span.end)}" for span in spans]
    if pieces[-1].at_tail:
        parts[-1] = f"{_time(spans[-1].start)}-"
    has_statistics = any(key.startswith("BPS") for track in survey.tracks for key in track.tags)
    call(
        *("mkvmerge", "--quiet", "--deterministic", "1", "--output", f"./{target.name}"),
        *(() if has_statistics else ("--disable-track-statistics-tags",)),
        *(("--webm",) if survey.is_webm else ()),
        *KEEP_TRACK_ORDER,
        *("--split", "parts:" + ",+".join(parts), survey.link.name),
        folder=survey.folder,
    )
    if not target.exists():
        raise CannotCut("mkvmerge found no keyframe in the windows")
    return tuple(Window(max(start - survey.origin, 0), end - survey.origin) for start, end in spans)


def _time(seconds: float) -> str:
    return f"{max(seconds - _EARLY, 0):.3f}s"
