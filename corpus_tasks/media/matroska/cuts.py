"""This module chooses the blocks that a window needs.

A cut is known by its two edges, so that nothing is remembered of what lies between them. At an
edge each track has a first or a last block. Between those it keeps every block, whatever its time:
that is how a timestamp fault survives. A track with no block near an edge goes by time.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import TrackKind, count_needed, leading_frames
from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.clusters import MOST_BLOCKS, Block

# This is twice as many as an H.264 or HEVC decoder can hold.
PICTURES_AT_EDGE = 32
_LEAD_IN_CHOICES = 4
_ROUNDING_TICKS = 1.5


@dataclass(frozen=True, slots=True)
class CutStart:
    """The start of a cut, given by each track's first block."""

    time: int  # of the earliest keyframe, if there is video
    first: Mapping[int, Block]  # by track
    dropped: frozenset[int] = frozenset()  # offsets of the pictures that need an earlier GOP
    offset: int = 0  # damage counts from here; 0 at the head of the file, where everything stays

    @property
    def earliest(self) -> int:
        return min([self.time, *(block.time for block in self.first.values())])

    def admits(self, block: Block) -> bool:
        if not self.offset:
            return True
        if first := self.first.get(block.track):
            return block.position >= first.position and block.position not in self.dropped
        return block.time >= self.time


@dataclass(frozen=True, slots=True)
class CutEnd:
    """The end of a cut, given by each track's last blocks."""

    time: int  # up to here every track is whole
    last: Mapping[int, Sequence[Block]]  # by track, its final few blocks
    ends: Mapping[int, int]  # by track, when those are over
    offset: float  # damage counts up to here; infinite at the end of the file

    @property
    def latest(self) -> int:
        return max([self.time, *self.ends.values()])

    @property
    def last_position(self) -> int:
        return max((blocks[-1].position for blocks in self.last.values()), default=0)

    def admits(self, block: Block) -> bool:
        if last := self.last.get(block.track):
            return block.position <= last[-1].position
        return block.time < self.time


@dataclass(frozen=True, slots=True)
class ClusterCut:
    """The blocks that are kept for one window, given by their two edges."""

    opening: CutStart
    closing: CutEnd

    def keeps(self, block: Block) -> bool:
        return self.opening.admits(block) and self.closing.admits(block)

    def covers(self, offset: int) -> bool:
        return self.opening.offset <= offset < self.closing.offset


def has_packets(index: BlockIndex, start: int, end: int) -> bool:
    def last_frame(block: Block) -> float:
        return block.time + (block.frames - 1) * index.track(block.track).frame_ticks

    return any(b.time < end and last_frame(b) >= start for b in index.blocks(start, end))


def open_at(index: BlockIndex, start: int) -> CutStart:
    keyframes = _keyframes(index, start) if start > index.origin else None
    if keyframes is None:
        return CutStart(index.origin, first={})
    time = min((key.time for key in keyframes.values()), default=start)
    latest = max((key.time for key in keyframes.values()), default=start)
    nearby = _by_track(index.blocks(time, time))
    first = _lead_in(index, nearby, keyframes, time) | keyframes
    if latest > time:
        nearby = _by_track(index.blocks(time, latest))
    leading = (b for key in keyframes.values() for b in _leading(key, nearby.get(key.track, [])))
    following = (b for blocks in nearby.values() for b in blocks if b.time >= time)
    offset = min((b.position for b in first.values() or following), default=None)
    return CutStart(
        time,
        first,
        frozenset(block.position for block in leading),
        offset or index.offset_before(time),
    )


def close_at(index: BlockIndex, end: int) -> CutEnd:
    nearby = _by_track(index.blocks(end, end))
    video = {number: found for number, found in nearby.items() if index.is_video(found[0])}
    counts = {n: count_needed(_times(blocks), end, index.slack) for n, blocks in video.items()}
    # Reordering may carry the video past the window's end, and the other tracks must keep up.
    reaches = [max(_end_of(index, video[n], c, end), end) for n, c in counts.items() if c]
    reach = max(reaches, default=end)
    counts |= {
        n: count_needed(_times(blocks), reach) for n, blocks in nearby.items() if n not in video
    }
    counts = {number: count for number, count in counts.items() if count}
    last = {n: nearby[n][:count][-PICTURES_AT_EDGE:] for n, count in counts.items()}
    ends = {n: _end_of(index, nearby[n], count, reach) for n, count in counts.items()}
    closing = CutEnd(min(reaches, default=end), last, ends, offset=math.inf)

    played = max(ends.values(), default=index.origin)
    if played >= end:
        return replace(closing, offset=closing.last_position + 1)
    # The packets stop short of the window's end, so whatever stops them is inside it.
    positions = (block.position for blocks in nearby.values() for block in blocks)
    if beyond := [position for position in positions if position > closing.last_position]:
        return replace(closing, offset=min(beyond))
    later = (part for part in index.clusters(index.offset_before(end)) if part.time >= end)
    if resumed := next(later, None):
        return replace(closing, offset=resumed.span.start)
    return replace(closing, time=played)


def frame_ticks(index: BlockIndex, blocks: Sequence[Block]) -> float:
    """Return how long a frame of a track lasts, as declared or else as these blocks suggest."""
    if declared := index.track(blocks[0].track).frame_ticks:
        return declared
    in_order = sorted(blocks, key=lambda block: block.time)
    return median([(b.time - a.time) / a.frames for a, b in pairwise(in_order)] or [0])


def _by_track(blocks: Iterable[Block]) -> dict[int, list[Block]]:
    tracks: dict[int, list[Block]] = {}
    for count, block in enumerate(blocks):
        if count == MOST_BLOCKS:
            raise CannotCut(f"more than {MOST_BLOCKS} blocks lie at the edge of a window")
        tracks.setdefault(block.track, []).append(block)
    return tracks


def _keyframes(index: BlockIndex, start: int) -> dict[int, Block] | None:
    """Return each video track's last keyframe by `start`, or None to start at the file's head."""
    reach = 0
    while True:
        first: dict[int, Block] = {}
        found: dict[int, Block] = {}
        for block in filter(index.is_video, index.blocks(start - reach, start)):
            first.setdefault(block.track, block)
            if block.keyframe and found.get(block.track, block).time <= block.time <= start:
                found[block.track] = block
        settled = all(number in found or block.keyframe for number, block in first.items())
        if index.offset_before(start - reach) == index.first_cluster.span.start:
            soon = index.origin + index.slack
            at_head = any(key == first[key.track] and key.time < soon for key in found.values())
            return found if settled and not at_head else None
        if settled:
            return found
        reach = 2 * reach + index.slack


def _leading(keyframe: Block, blocks: Iterable[Block]) -> Iterable[Block]:
    gop = [keyframe, *(block for block in blocks if block.position > keyframe.position)]
    return (gop[at] for at in leading_frames(_times(gop), 0, PICTURES_AT_EDGE))


def _lead_in(
    index: BlockIndex, nearby: Mapping[int, list[Block]], keyframes: Mapping[int, Block], time: int
) -> dict[int, Block]:
    """Return each audio track's block that is playing at `time`, or one a little earlier."""
    playing = {
        number: [b for b in blocks if b.keyframe and time - index.slack <= b.time <= time]
        for number, blocks in nearby.items()
        if index.track(number).kind is TrackKind.AUDIO
    }
    choices = [
        {number: blocks[-back:][0] for number, blocks in playing.items() if blocks}
        for back in range(1, _LEAD_IN_CHOICES + 1)
    ]
    grids = [(key.time, frame_ticks(index, nearby.get(n, [key]))) for n, key in keyframes.items()]

    # A file with finer ticks may have been remuxed from one that counts milliseconds.
    rounding = _ROUNDING_TICKS * max(index.ticks_per_second / 1000, 1)

    def rounds_safely(choice: dict[int, Block]) -> bool:
        # ffmpeg counts frames from the earliest packet. Were that half a frame off the pictures,
        # two of them would round to one number, which it reports as a timestamp fault.
        times = [time, *(block.time for block in choice.values())]
        delayed = [time, *(b.time - index.track(n).delay_ticks for n, b in choice.items())]
        return all(
            abs((anchor - zero) % frame - frame / 2) > rounding
            for zero in (min(times), min(delayed))
            for anchor, frame in grids
            if frame
        )

    return next(filter(rounds_safely, choices), choices[0])


def _times(blocks: Iterable[Block]) -> list[int]:
    return [block.time for block in blocks]


def _end_of(index: BlockIndex, blocks: Sequence[Block], count: int, reach: int) -> int:
    """Return the time at which the first `count` blocks of a track have played."""
    sane = (block for block in blocks[:count] if block.time < reach + index.slack)
    last = max(sane, key=lambda block: block.time)
    kind = index.track(last.track).kind
    if kind is TrackKind.SPARSE:
        return last.time + 1
    end = last.time + max(round(last.frames * frame_ticks(index, blocks)), 1)
    # Frames of audio may differ in length, and rounding errs, so the next block knows better.
    following = min((block.time for block in blocks[count:] if block.time > last.time), default=end)
    near = index.slack / 2 if kind is TrackKind.AUDIO else _ROUNDING_TICKS
    return following if abs(following - end) <= near else end
