"""This module turns windows into cuts that follow one another without a fault at the joins."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from corpus_tasks.media.frame_choice import append_or_merge
from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.cuts import (
    ClusterCut,
    CutEnd,
    CutStart,
    close_at,
    frame_ticks,
    has_packets,
    open_at,
)
from corpus_tasks.media.matroska.open_gops import opens_cleanly
from corpus_tasks.model.windows import Window

# This is later than any timestamp, yet finite.
_LATEST_TICK = float(1 << 64)
# These limit how far the edges of a join may move for the sake of an open GOP.
_KEYFRAMES_TRIED = 8
_EXTRA_SECONDS = (0.15, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 6)


@dataclass(frozen=True, slots=True)
class ShiftedCut:
    """A cut, with the time by which its blocks move in the clip."""

    cut: ClusterCut
    shift: int  # how much earlier its blocks are in the clip than in the source


def choose_cuts(index: BlockIndex, windows: Iterable[Window]) -> list[ClusterCut]:
    """Return a cut for each window that holds a packet. Cuts that grow together become one."""
    cuts: list[ClusterCut] = []
    for window in windows:
        start, end = (_ticks(index, seconds) for seconds in window)
        if not has_packets(index, start, end):
            continue
        before, opening = _join(index, cuts[-1].closing if cuts else None, start)
        if before:
            cuts[-1] = ClusterCut(cuts[-1].opening, before)
        cut = ClusterCut(opening, close_at(index, end))
        append_or_merge(cuts, cut, lambda a, b: _touch(a.closing, b.opening), _merged)
    return cuts


def shift_together(index: BlockIndex, cuts: Sequence[ClusterCut]) -> list[ShiftedCut]:
    """Return the cuts moved in time, so that they start with the source and leave no gaps."""
    shifted = [ShiftedCut(cuts[0], max(cuts[0].opening.earliest - index.origin, 0))]
    for cut in cuts[1:]:
        gap = _closable_gap(index, shifted[-1].cut.closing, cut.opening)
        shifted.append(ShiftedCut(cut, shifted[-1].shift + gap))
    return shifted


def _ticks(index: BlockIndex, seconds: float) -> int:
    return index.origin + round(min(max(seconds * index.ticks_per_second, 0), _LATEST_TICK))


def _join(index: BlockIndex, before: CutEnd | None, start: int) -> tuple[CutEnd | None, CutStart]:
    """Return the nearest edges that decode without an error, or else the nearest of all."""
    nearest = opening = open_at(index, start)
    for _ in range(_KEYFRAMES_TRIED):
        if before and _touch(before, opening):
            return before, opening
        earlier = open_at(index, opening.time - 1)
        # The cut before may grow by as much as an earlier keyframe would cost, or by a second.
        most = max(opening.time - earlier.time, index.ticks_per_second)
        for closing in _extended(index, before, opening, most) if before else [None]:
            if opens_cleanly(index, closing, opening):
                return closing, opening
        opening = earlier
    return before, nearest


def _extended(index: BlockIndex, closing: CutEnd, limit: CutStart, most: float) -> Iterator[CutEnd]:
    yield closing
    extras = (round(seconds * index.ticks_per_second) for seconds in _EXTRA_SECONDS)
    closings = (close_at(index, closing.time + extra) for extra in extras if extra <= most)
    yield from takewhile(lambda later: not _touch(later, limit), closings)


def _touch(closing: CutEnd, opening: CutStart) -> bool:
    shared = any(closing.admits(block) for block in opening.first.values())
    return shared or opening.time <= closing.time or opening.offset < closing.offset


def _merged(earlier: ClusterCut, later: ClusterCut) -> ClusterCut:
    opening = min(earlier.opening, later.opening, key=lambda found: (found.offset, found.time))
    return ClusterCut(opening, later.closing)


def _closable_gap(index: BlockIndex, closing: CutEnd, opening: CutStart) -> int:
    """Return the most time that a join can drop with no overlap and at a steady frame rate."""
    starts = {number: block.time for number, block in opening.first.items()}
    gaps = (starts.get(number, opening.time) - end for number, end in closing.ends.items())
    gap = min([opening.time - closing.time, *gaps])
    for number, keyframe in opening.first.items():
        last = closing.last.get(number)
        if last and index.is_video(keyframe) and (frame := frame_ticks(index, last)):
            apart = keyframe.time - last[-1].time
            # One tick is allowed for, since times are rounded to ticks.
            frames = math.ceil((apart - gap - 1) / frame)
            return max(min(apart - round(frames * frame), gap), 0)
    return max(gap, 0)
