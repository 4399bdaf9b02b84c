"""One view of both scans for the locators and the `probe` subject. Each part is parsed once."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.frames import Frames
from corpus_tasks.media.scan.logs import Message, Tick, decode_log, packet_log
from corpus_tasks.media.scan.packets import Kind, PacketTable
from corpus_tasks.media.scan.steps import DECODE, PACKETS
from corpus_tasks.media.scan.timeline import Timeline, timelines_of

# How the Matroska and MP4 demuxers say that a file ends too soon.
CUT_OFF_MESSAGE = re.compile(r"File ended prematurely|: partial file|moov atom not found")
# Plain, with a timestamp as on Blu-ray, and with error correction.
_TS_PACKET_SIZES = (188, 192, 204)


@dataclass(frozen=True)
class Scan:
    """Without a decode, the parts that come from it are empty."""

    raw: RawOutput

    @cached_property
    def table(self) -> PacketTable:
        return PacketTable.read(self.raw)

    @cached_property
    def timelines(self) -> tuple[Timeline, ...]:
        return timelines_of(self.table)

    @cached_property
    def frames(self) -> Frames:
        return Frames.parse(self.raw.lines(f"{DECODE}.stdout"), self.table.start)

    @cached_property
    def is_cut_off(self) -> bool:
        if self.table.container == "mpegts":
            return all(self.table.size % size for size in _TS_PACKET_SIZES)
        return self.says(CUT_OFF_MESSAGE) or self._ends_within_a_packet()

    def timelines_of(self, kind: Kind) -> list[Timeline]:
        return [timeline for timeline in self.timelines if timeline.stream.kind == kind]

    def says(self, pattern: re.Pattern[str]) -> bool:
        """Whether the packet scan logged this, at any level."""
        return any(pattern.search(message.text) for message in self._packet_log())

    def packet_errors(self) -> Iterator[str]:
        return (self.raw.masked(each.text) for each in self._packet_log() if each.is_error)

    def decode_events(self) -> Iterator[Tick | str]:
        for event in decode_log(self.raw.lines(f"{DECODE}.stderr"), self.table.start):
            yield self.raw.masked(event) if isinstance(event, str) else event

    def decode_errors(self) -> Iterator[str]:
        return (event for event in self.decode_events() if isinstance(event, str))

    def _packet_log(self) -> Iterator[Message]:
        return packet_log(self.raw.lines(f"{PACKETS}.stderr"))

    def _ends_within_a_packet(self) -> bool:
        """Other demuxers only warn that they could not read all of a stream's last packet."""
        if not self.says(re.compile("Packet corrupt")):
            return False
        ends = (timeline.last for timeline in self.timelines)
        return any(
            last.position and last.position + last.size + 64 >= self.table.size for last in ends
        )
