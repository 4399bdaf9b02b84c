"""This module turns windows into time ranges that decode by themselves.

A range starts at a keyframe, and ends where every frame before the cut is shown before every frame
after it. So its timestamps pick exactly its packets, and leave out the frames of an open GOP that
refer to what came before the keyframe.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import (
    REORDER_DEPTH,
    choose_for_windows,
    find_end,
    last_keyframe,
)
from corpus_tasks.media.remux.remux_input import AVI, RemuxInput
from corpus_tasks.media.tools import run_tool
from corpus_tasks.model.windows import Window

# Tracks are interleaved loosely, so this many seconds more are read on each side of a range.
SLACK = 2.0
# A place to end is sought this far past a window. Frames are seldom reordered further.
_LOOK_AHEAD = 3.0
# Ranges this close are made one, as a join would save next to nothing.
_TOUCHING = 0.2
# Xvid and DivX may pack two frames into one packet, and later send a placeholder of at most this
# many bytes. ffmpeg flags a keyframe's placeholder as a keyframe too, though it holds no picture.
_PLACEHOLDER_BYTES = 19


class _ListedPacket(NamedTuple):
    pts: float | None
    dts: float | None
    duration: float
    is_key: bool


@dataclass(frozen=True, slots=True)
class TimeRange:
    """A time range is what a remux keeps for a window, in the sample's own timestamps."""

    start: float
    end: float
    by_dts: bool  # as in AVI, where packets do not say when they are shown
    start_delay: float  # how long before it is shown the first frame is decoded; NaN if unknown
    end_delay: float  # the same for the frame that would come next
    at_head: bool
    at_tail: bool
    next_key: float  # the first keyframe at or after the end; the end if none is near
    seek: int | None = None  # where to start reading it; None for the first byte


def choose_ranges(sample: RemuxInput, windows: Sequence[Window]) -> list[TimeRange]:
    return choose_for_windows(
        windows,
        lambda window: _range_for(sample, window),
        lambda earlier, later: later.start <= earlier.end + _TOUCHING,
    )


def _range_for(sample: RemuxInput, window: Window) -> TimeRange:
    start, end = sample.origin + window.start, sample.origin + window.end
    part = _search_backwards(sample, start, end)
    seek = round(part.start - SLACK) if part.start - sample.origin > 2 * SLACK else None
    if sample.container == AVI and not part.at_head:
        # ffmpeg counts an AVI's frames on from a seek, and miscounts where some are empty. So
        # the range's times must come from the same seek as its packets will.
        packets = _read_packets(sample, seek, end)
        part = _range_among(packets, start, end, from_head=seek is None) or part
    return replace(part, seek=seek)


def _search_backwards(sample: RemuxInput, start: float, end: float) -> TimeRange:
    """Return the range, looking ever further back, since a seek may land on any frame."""
    look_back = 0.0
    while sample.origin + look_back < start:
        packets = _trustworthy(_read_packets(sample, start - look_back, end))
        if part := _range_among(packets, start, end, from_head=False):
            return part
        look_back = look_back * 4 + 4
    if part := _range_among(_read_packets(sample, None, end), start, end, from_head=True):
        return part
    raise CannotCut(f"the file's {sample.lead.kind} track has no packets with timestamps")


def _trustworthy(packets: list[_ListedPacket]) -> list[_ListedPacket]:
    """Return the packets without the few that swap timestamps after a seek into a frame."""
    return packets if packets and packets[0].is_key else packets[REORDER_DEPTH:]


def _range_among(
    packets: Sequence[_ListedPacket], start: float, end: float, *, from_head: bool
) -> TimeRange | None:
    by_dts = any(packet.pts is None for packet in packets)
    timed = [(time, p) for p in packets if (time := p.dts if by_dts else p.pts) is not None]
    shown, frames = [time for time, _ in timed], [packet for _, packet in timed]
    keyframes = [(at, time) for at, time in enumerate(shown) if frames[at].is_key]
    entry = last_keyframe(reversed(keyframes), start)
    if not timed or (entry is None and not from_head):
        return None
    first = entry or 0
    stop, ends = find_end(shown, first, end) or (None, max(time + p.duration for time, p in timed))
    later_keys = (time for time, packet in timed[stop or len(timed) :] if packet.is_key)
    return TimeRange(
        start=shown[first],
        end=ends,
        by_dts=by_dts,
        start_delay=_delay(frames[first], shown[first]),
        end_delay=_delay(frames[stop], ends) if stop else math.nan,
        at_head=from_head and first == 0,
        at_tail=stop is None,
        next_key=next(later_keys, ends),
    )


def _delay(packet: _ListedPacket, shown: float) -> float:
    return math.nan if packet.dts is None else shown - packet.dts


def _read_packets(sample: RemuxInput, start: float | None, end: float) -> list[_ListedPacket]:
    interval = f"{'' if start is None else format(start, 'f')}%{end + _LOOK_AHEAD:f}"
    entries = "packet=pts_time,dts_time,duration_time,size,flags"
    try:
        listing = run_tool(
            *("ffprobe", "-v", "error", "-of", "csv", "-select_streams", str(sample.lead.index)),
            *("-show_entries", entries, "-read_intervals", interval, *sample.input),
            folder=sample.folder,
        )
    except CannotCut:
        if start is None:
            raise
        return []  # A seek past the end fails in some containers.
    rows = (line.split(",") for line in listing.splitlines() if line.startswith("packet,"))
    least = _PLACEHOLDER_BYTES + 1 if sample.lead.codec == "mpeg4" else 0
    return [
        _ListedPacket(
            _parse_time(pts),
            _parse_time(dts),
            _parse_time(duration) or 0,
            "K" in flags and int(size) >= least,
        )
        for _, pts, dts, duration, size, flags, *_ in rows
    ]


def _parse_time(text: str) -> float | None:
    return None if text == "N/A" else float(text)
