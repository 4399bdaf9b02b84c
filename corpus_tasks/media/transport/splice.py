"""This splicer copies a transport stream's own packets, and moves only clocks and counters.

Each window is found by bisection, read once to choose its excerpt, and read once more to copy it.
So the cost follows the clip, and memory holds no packets.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import TrackKind, choose_for_windows
from corpus_tasks.media.transport.excerpts import TsExcerpt, choose_excerpt, lacks_keyframe
from corpus_tasks.media.transport.head import SAME_CLOCK_SECONDS, StreamHead, read_head
from corpus_tasks.media.transport.refresh_joins import RefreshJoins
from corpus_tasks.media.transport.time_index import KnownTime, TimeIndex, read_nearby_units
from corpus_tasks.media.transport.ts_packets import TsFile
from corpus_tasks.media.transport.writer import ExcerptWriter
from corpus_tasks.model.windows import Window, merged

# Tracks are sent at most a second apart. Some muxers take more.
_SLACK = 2.0
# A keyframe is sought this many seconds before a window, further each time that none is found.
_LOOKS_BACK = (2 * _SLACK, 16, 64)
_ONE_FRAME = 0.01


def splice(
    source: Path, windows: Sequence[Window], target: Path, *, keep_times: bool = False
) -> tuple[Window, ...]:
    """Write `windows` of an MPEG-TS or M2TS file to `target`, and return the spans kept.

    With `keep_times`, no timestamp or program clock moves.
    """
    if not windows:
        raise CannotCut("there is no window to cut")
    with source.open("rb") as file:
        stream = TsFile(file)
        head = read_head(stream)
        index = TimeIndex(stream, head)
        choose = partial(_excerpt, stream, head, index)
        excerpts = choose_for_windows(windows, choose, _overlap)
        if (opening := _needed_opening(head, excerpts)) is not None:
            excerpts = choose_for_windows(merged([opening, *windows]), choose, _overlap)
        if any(excerpt.starts_on_refresh for excerpt in excerpts):
            grown = RefreshJoins(stream, head, index).windows_for(excerpts)
            excerpts = choose_for_windows(grown, choose, _overlap)
        with target.open("wb") as out:
            writer = ExcerptWriter(stream, head.tables, out, keep_times=keep_times)
            if excerpts[0].offsets.start > 0:
                writer.write_tables()
            for excerpt in excerpts:
                writer.write_excerpt(excerpt)
    return merged(excerpt.lead.window for excerpt in excerpts)


def _excerpt(source: TsFile, head: StreamHead, index: TimeIndex, window: Window) -> TsExcerpt:
    start = min(window.start, index.known_until)
    for seconds in _LOOKS_BACK:
        nearby = read_nearby_units(source, head, index, start - seconds, window.end + _SLACK)
        if nearby.start == 0 or not lacks_keyframe(nearby, window.start):
            break
    return choose_excerpt(nearby, head.lead.pid, window)


def _overlap(earlier: TsExcerpt, later: TsExcerpt) -> bool:
    """Return whether a track would repeat a frame, or the two excerpts touch anyway."""
    runs = ((run, later.runs.get(pid)) for pid, run in earlier.runs.items())
    repeats = any(a and b and b.offsets.start < a.offsets.stop for a, b in runs)
    return repeats or later.lead.offsets.start <= earlier.lead.offsets.stop


def _needed_opening(head: StreamHead, excerpts: Sequence[TsExcerpt]) -> Window | None:
    """Return a window at the file's start, if only there a track has parameter sets or frames.

    That window also tells a reader where the clock began, for an excerpt that sets it back.
    """
    clock = KnownTime(head.origin, 0)
    times = [
        clock.time_of(unit.stamps.pts)
        for unit in head.firsts
        if unit.kind is not TrackKind.SPARSE and not _is_known(head, unit.pid, excerpts)
    ]
    if not (times or any(excerpt.falls_far_back for excerpt in excerpts)):
        return None
    on_this_clock = (time for time in times if 0 <= time < SAME_CLOCK_SECONDS)
    return Window(0, max(on_this_clock, default=0) + _ONE_FRAME)


def _is_known(head: StreamHead, pid: int, excerpts: Sequence[TsExcerpt]) -> bool:
    """Return whether the track's first frames in the clip describe it as the file's first do."""
    for excerpt in excerpts:
        if run := excerpt.runs.get(pid):
            codec = excerpt.tables.at(run.first.offset).stream_types.get(pid)
            return run.has_parameters and codec == head.tables.stream_types.get(pid, codec)
    return False
