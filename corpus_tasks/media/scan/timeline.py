"""Summarises each stream's packets, in one pass and in bounded memory."""

import math
from array import array
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache

from corpus_tasks.media.scan.packets import Kind, Packet, PacketTable, Stream
from corpus_tasks.media.scan.resets import HALF_WRAPS, Reset, ResetFinder
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.model.windows import Window

# H.264 and HEVC hold back at most 16 pictures, which may be 32 fields.
_REORDER_DEPTH = 32
# Where timestamps stand still, a second would hold the whole file.
_MAX_PACKETS_IN_A_SECOND = 10_000
# Timestamps are often rounded to milliseconds, which must not add a frame to a second.
_SECOND = 0.998
# A track is absent where it has no packet for longer than this. Subtitles count only as they begin.
_MAX_GAPS = {"subtitle": 0.25}
_MAX_GAP = 1.0
_MAX_SPANS = 5000
# A subtitle of at most this many bytes only clears the screen.
_EMPTY_BYTES = {"mov_text": 2, "hdmv_pgs_subtitle": 60}


class Peak:
    """The second with the most bits. It slides, so that a clip has the same peak as its sample."""

    def __init__(self) -> None:
        self.bits = 0
        self.window = Window(0, 0)
        self._second: deque[Packet] = deque()
        self._bytes = 0

    def add(self, packet: Packet) -> None:
        second = self._second
        second.append(packet)
        self._bytes += packet.size
        while (
            abs(packet.decoded - second[0].decoded) >= _SECOND
            or len(second) > _MAX_PACKETS_IN_A_SECOND
        ):
            self._bytes -= second.popleft().size
        if self._bytes * 8 > self.bits:
            self.bits = self._bytes * 8
            times = [each.shown for each in second]
            self.window = Window(min(times), max(times) + packet.seconds)


class Timeline:
    """A summary of one stream's packets: its ends, its bitrate peak and its timestamp faults."""

    def __init__(self, stream: Stream, first: Packet, container: str) -> None:
        self.stream = stream
        self.first = self.last = first
        self.end = first.shown
        self.latest = first.shown  # the time at which its latest packet begins
        self.longest: Packet | None = None  # leaving out empty subtitles, as `spans` does
        self.spans: list[list[float]] = []  # each start and end of a stretch that has packets
        self.keyframes = array("d")  # a video's, by the times at which they are shown
        self.packets = 0
        self.with_side_data = 0  # how many packets have some, other than the first and the last
        self.clock = ResetFinder(HALF_WRAPS.get(container, math.inf))
        self.lacks_pts = False
        self.faults: list[Window] = []
        self.peak = Peak()
        # Matroska has no decoding times. ffmpeg guesses them, and may err where a file starts.
        self._stores_dts = not container.startswith("matroska")
        self._recent: deque[float] = deque(maxlen=_REORDER_DEPTH)
        self._take(first)

    def add(self, packet: Packet) -> None:
        if len(self.faults) < MAX_SITES and self._is_out_of_order(packet):
            self._note_fault(packet)
        self.clock.add(self.last.decoded + min(self.last.seconds, _MAX_GAP / 2), packet.decoded)
        self.with_side_data += self.last.has_side_data and self.packets > 1
        self._take(packet)

    def _take(self, packet: Packet) -> None:
        self.last = packet
        self.end = max(self.end, packet.shown + packet.seconds)
        self.latest = max(self.latest, packet.shown)
        self.packets += 1
        self.peak.add(packet)
        if packet.is_key and self.stream.kind == Kind.VIDEO:
            self.keyframes.append(packet.shown)
        if packet.size > _EMPTY_BYTES.get(self.stream.codec, -1):
            self._note_presence(packet)
        if packet.has_pts:
            self._recent.append(packet.shown)
        else:
            self.lacks_pts = True

    def _note_presence(self, packet: Packet) -> None:
        if not self.longest or packet.seconds > self.longest.seconds:
            self.longest = packet
        kind, spans = self.stream.kind, self.spans
        start, gap = packet.shown, _MAX_GAPS.get(kind, _MAX_GAP)
        end = start if kind in _MAX_GAPS else start + packet.seconds
        if spans and spans[-1][0] - gap <= start <= spans[-1][1] + gap:
            spans[-1] = [min(spans[-1][0], start), max(spans[-1][1], end)]
        elif len(spans) < _MAX_SPANS:
            spans.append([start, end])

    def _is_out_of_order(self, packet: Packet) -> bool:
        last, recent = self.last, self._recent
        if self.stream.kind == Kind.AUDIO:
            # Packets shorter than the time base, as TrueHD's are in Matroska, must share stamps.
            return packet.has_pts and last.seconds > 0 and packet.shown <= last.shown
        if self.stream.kind != Kind.VIDEO:
            return False
        if self._stores_dts and packet.has_dts and last.has_dts and packet.decoded <= last.decoded:
            return True
        fell_back = len(recent) == recent.maxlen and packet.shown < min(recent)
        return packet.has_pts and (fell_back or packet.shown in recent)

    def _note_fault(self, packet: Packet) -> None:
        start, end = sorted((self.last.shown, packet.shown))
        if end - start > 1:
            # After a jump back, a time names two places. A cutter comes to the earlier first.
            start = end = self.last.shown
        if not any(known.start <= start and end <= known.end for known in self.faults):
            self.faults.append(Window(start, end))


@dataclass(frozen=True, slots=True)
class _Listed:
    """A table, which equals any other that lists the same packets at the same times."""

    digest: str
    resets: tuple[Reset, ...]
    table: PacketTable = field(compare=False)


def timelines_of(table: PacketTable) -> tuple[Timeline, ...]:
    """Return a timeline for each stream that has packets, in the streams' order.

    A film's take seconds to make, and the decode, `probe` and `reduce` each ask, so they are kept.
    """
    return _timelines(_Listed(table.digest, table.resets, table)) if table.streams else ()


@lru_cache(maxsize=64)
def _timelines(listed: _Listed) -> tuple[Timeline, ...]:
    table = listed.table
    found: dict[int, Timeline] = {}
    for packet in table.packets():
        if timeline := found.get(packet.stream):
            timeline.add(packet)
        else:
            stream = table.streams[packet.stream]
            found[packet.stream] = Timeline(stream, packet, table.container)
    return tuple(found[index] for index in sorted(found))
