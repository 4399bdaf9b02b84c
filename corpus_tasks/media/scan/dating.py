"""Works out the time in a file at which each error occurred.

A message that names a byte lies between the packets around that byte. Any other lies between the
last frame that left the decoder before it and the packets that were on their way at that moment.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from corpus_tasks.media.scan.logs import Tick
from corpus_tasks.media.scan.packets import Kind, Packet, PacketTable, Stream
from corpus_tasks.media.scan.scan import CUT_OFF_MESSAGE, Scan
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.scan.steps import DECODE
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.model.windows import Window


class _Lead(NamedTuple):
    """How many packets a stage of ffmpeg is ahead of the clock, with its queues full."""

    decoder: int
    demuxer: int


# Each holds from that version of libavformat on. The newest comes first.
_LEADS = {
    (62, 12): _Lead(4, 14),  # ffmpeg 8.1
    (61, 0): _Lead(10, 20),  # ffmpeg 7 gave every stage a thread.
    (60, 0): _Lead(1, 4),  # ffmpeg 6 gave the demuxer one.
    (0, 0): _Lead(1, 1),
}
# A clock this far from another of its kind belongs to a track that has ended.
_STOPPED = 2.0
# A packet that claims to be this much later than its neighbours has a damaged timestamp.
_MAX_STRAY = 10.0
# A file may have an error in every frame, so those within this many seconds can count as one.
NEARBY = 0.25

_BYTE = re.compile(r"\b(?:at pos\.? |(?:at|offset) (?=0x))(0x[0-9a-f]{1,16}|[1-9]\d{0,19})")
_STREAM_INDEX = re.compile(r"(?:ist|stream )#0:(\d{1,5})")
_SOURCE = re.compile(r"\[(?:dec:)?(\w+) @")


def dated_errors(scan: Scan, *, every: bool = False) -> Iterator[tuple[str, Window]]:
    """Yield each error's shape, with a window that holds the packet which caused it.

    These are the first few of each shape. With `every`, no error is `NEARBY` seconds from them all.
    """
    by_byte = list(_dated_by_byte(scan, math.inf if every else MAX_SITES))
    yield from by_byte
    exact = {shape for shape, _ in by_byte}
    yield from (found for found in _dated_by_clock(scan, every) if every or found[0] not in exact)


def last_packets(scan: Scan) -> Window | None:
    """Return a window around the packet that is stored last, if there are any packets."""
    timelines = [each for kind in Kind for each in scan.timelines_of(kind)]
    if not timelines:
        return None
    last = max((each.last for each in timelines), key=lambda packet: packet.position or 0)
    end = min(max(each.end for each in timelines), last.shown + _MAX_STRAY)
    return Window(min(last.decoded, last.shown), end)


def _dated_by_byte(scan: Scan, limit: float) -> Iterator[tuple[str, Window]]:
    bytes_named: dict[str, set[int]] = defaultdict(set)
    for message in scan.packet_errors():
        if CUT_OFF_MESSAGE.search(message):
            bytes_named[shape_of(message)] = {scan.table.size}
        elif (byte := _BYTE.search(message)) and len(bytes_named[shape_of(message)]) < limit:
            bytes_named[shape_of(message)].add(int(byte[1], base=0))
    wanted = sorted(
        ((at, shape) for shape in bytes_named for at in bytes_named[shape]), reverse=True
    )
    before = 0.0
    for packet in scan.table.packets() if wanted else ():
        while wanted and wanted[-1][0] < (packet.position or 0):
            yield wanted.pop()[1], Window(*sorted((before, packet.shown)))
        before = packet.shown
    if wanted and (end := last_packets(scan)):
        yield from ((shape, end) for _, shape in wanted)


@dataclass(slots=True)
class _ErrorInterval:
    """An error between two readings of the clocks, and the packets that may have caused it."""

    shape: str
    kind: str
    lead: dict[int, int]  # by stream, how many packets past `after` are still to be taken in
    before: float | None  # None before the first frame
    after: float | None = None  # None after the last
    end: float = 0.0

    def stands_for(self, kind: str, before: float | None, apart: float) -> bool:
        """Return whether a later error of the same shape is too near to count as another."""
        if before is None or self.before is None:
            return (self.kind, self.before) == (kind, before)
        return self.kind == kind and abs(before - self.before) <= apart

    def take_in(self, packet: Packet) -> None:
        if not self.lead.get(packet.stream):
            return
        after = math.inf if self.after is None else self.after
        if packet.shown <= after + _MAX_STRAY:
            self.end = max(self.end, packet.shown)
        if packet.decoded > after and self.end >= after:
            self.lead[packet.stream] -= 1


def _dated_by_clock(scan: Scan, every: bool) -> Iterator[tuple[str, Window]]:
    intervals = _error_intervals(scan, *((math.inf, NEARBY) if every else (MAX_SITES, 0)))
    if scan.raw.exit_codes.get(DECODE):
        # The decode gave up, so its last errors are not about all the rest of the file.
        for interval in intervals:
            if interval.after is None:
                interval.after = interval.before or 0.0
    _take_in_packets(intervals, scan.table)
    # Before it decodes, ffmpeg reads ahead to learn the streams, and logs what it meets there.
    seen_later = {interval.shape for interval in intervals if interval.before is not None}
    for interval in intervals:
        if every or interval.before is not None or interval.shape not in seen_later:
            start = interval.before or 0.0
            yield interval.shape, Window(start, max(interval.end, start))


def _error_intervals(scan: Scan, limit: float, apart: float) -> list[_ErrorInterval]:
    demuxed = {shape_of(message) for message in scan.packet_errors()}
    clocks: dict[str, dict[int, float]] = {kind: {} for kind in Kind}
    found: dict[str, list[_ErrorInterval]] = defaultdict(list)
    waiting: dict[str, list[_ErrorInterval]] = {kind: [] for kind in Kind}
    for event in scan.decode_events():
        if isinstance(event, Tick):
            kind = Kind.AUDIO if event.is_audio else Kind.VIDEO
            clocks[kind] = _advanced(clocks[kind], event)
            while waiting[kind]:
                waiting[kind].pop().after = max(clocks[kind].values())
        elif len(known := found[shape := shape_of(event)]) < limit and (
            streams := _possible_streams(event, scan.table)
        ):
            kind = Kind(streams[0].kind)
            before = min(clocks[kind].values(), default=None)
            if not (known and known[-1].stands_for(kind, before, apart)):
                lead = _lead(scan.table, demuxed=shape in demuxed)
                known.append(
                    _ErrorInterval(shape, kind, {each.index: lead for each in streams}, before)
                )
                waiting[kind].append(known[-1])
    return [interval for known in found.values() for interval in known]


def _advanced(clocks: Mapping[int, float], tick: Tick) -> dict[int, float]:
    running = {clock: at for clock, at in clocks.items() if abs(tick.second - at) < _STOPPED}
    return running | {tick.clock: tick.second}


def _lead(table: PacketTable, *, demuxed: bool) -> int:
    lead = next(lead for version, lead in _LEADS.items() if table.libavformat >= version)
    return lead.demuxer if demuxed else lead.decoder


def _possible_streams(message: str, table: PacketTable) -> list[Stream]:
    """Return the streams that a message may be about, all of one kind. The default is video."""
    decoded = [stream for kind in Kind for stream in table.streams.values() if stream.kind == kind]
    index, source = _STREAM_INDEX.search(message), _SOURCE.search(message)
    possible = (
        [each for each in decoded if index and each.index == int(index[1])]
        or [each for each in decoded if source and each.decoder in source[1]]
        or decoded
    )
    return [stream for stream in possible if stream.kind == possible[0].kind]


def _take_in_packets(intervals: list[_ErrorInterval], table: PacketTable) -> None:
    """Extend each interval over its packets, in one pass that visits only the open intervals."""
    closed = sorted(intervals, key=lambda interval: interval.before or 0.0, reverse=True)
    opened: list[_ErrorInterval] = []
    for packet in table.packets():
        if not (closed or opened):
            return
        while closed and (closed[-1].before or 0.0) <= packet.shown:
            opened.append(closed.pop())
        for interval in opened:
            interval.take_in(packet)
        opened = [interval for interval in opened if any(interval.lead.values())]
