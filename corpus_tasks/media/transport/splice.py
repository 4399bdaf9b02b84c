"""Splicing a transport stream: the sample's own packets, with only clocks and counters moved.

Each window is found by bisection and read once to choose its piece, and once more to copy it. So
the cost follows the clip, and memory holds no packets.
"""

from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.transport.codecs import Kind
from corpus_tasks.media.transport.head import SAME_CLOCK_SECONDS, Head, read_head
from corpus_tasks.media.transport.packets import Source
from corpus_tasks.media.transport.pieces import Piece, choose_piece, lacks_keyframe
from corpus_tasks.media.transport.region import read_region
from corpus_tasks.media.transport.timeline import Anchor, Timeline
from corpus_tasks.media.transport.writer import Writer
from corpus_tasks.model.windows import Window, merged

# Tracks are sent at most a second apart. Some muxers take more.
_SLACK = 2.0
# How far before a window to look for a keyframe, in seconds, if the last look found none.
_LOOKS_BACK = (2 * _SLACK, 16, 64)
_ONE_FRAME = 0.01


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of an MPEG-TS or M2TS file to `target`. Gives the spans really kept."""
    if not windows:
        raise CannotCut("there is no window to cut")
    with source.open("rb") as file:
        stream = Source.of(file)
        head = read_head(stream)
        planner = _Planner(stream, head)
        pieces = planner.pieces(windows)
        if (opening := _needed_opening(head, pieces)) is not None:
            pieces = planner.pieces(merged([opening, *windows]))
        with target.open("wb") as out:
            writer = Writer(stream, head.tables, out)
            if pieces[0].offsets.start > 0:
                writer.write_tables()
            for piece in pieces:
                writer.write_piece(piece)
    return merged(piece.lead.window for piece in pieces)


class _Planner:
    def __init__(self, source: Source, head: Head) -> None:
        self._source, self._head = source, head
        self._timeline = Timeline(source, head)

    def pieces(self, windows: Sequence[Window]) -> list[Piece]:
        planned: list[tuple[Window, Piece]] = []
        for window in windows:
            piece = self._piece(window)
            while planned and _overlap(planned[-1][1], piece):
                window = Window(planned.pop()[0].start, window.end)
                piece = self._piece(window)
            planned.append((window, piece))
        return [piece for _, piece in planned]

    def _piece(self, window: Window) -> Piece:
        start = min(window.start, self._timeline.known_until)
        for seconds in _LOOKS_BACK:
            region = read_region(
                self._source, self._head, self._timeline, start - seconds, window.end + _SLACK
            )
            if region.start == 0 or not lacks_keyframe(region, window.start):
                break
        return choose_piece(region, self._head.lead.pid, window)


def _overlap(earlier: Piece, later: Piece) -> bool:
    """Whether a track would repeat a frame, or the two are one stretch anyway."""
    runs = ((run, later.runs.get(pid)) for pid, run in earlier.runs.items())
    repeats = any(a and b and b.offsets.start < a.offsets.stop for a, b in runs)
    return repeats or later.lead.offsets.start <= earlier.lead.offsets.stop


def _needed_opening(head: Head, pieces: Sequence[Piece]) -> Window | None:
    """The start of the file, if only there a track has parameter sets, or any frames at all.

    It also tells a reader where the clock began, for a piece that sets it back.
    """
    clock = Anchor(head.origin, 0)
    times = [
        clock.time_of(unit.stamps.pts)
        for unit in head.firsts
        if unit.kind is not Kind.SPARSE and not _is_known(unit.pid, pieces)
    ]
    if not (times or any(piece.falls_far_back for piece in pieces)):
        return None
    on_this_clock = (time for time in times if 0 <= time < SAME_CLOCK_SECONDS)
    return Window(0, max(on_this_clock, default=0) + _ONE_FRAME)


def _is_known(pid: int, pieces: Sequence[Piece]) -> bool:
    first = next((run for piece in pieces if (run := piece.runs.get(pid))), None)
    return first is not None and first.has_parameters
