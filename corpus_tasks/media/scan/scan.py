"""Gives the locators and the `probe` subject one view of both scans, each part parsed once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.frames import Frames
from corpus_tasks.media.scan.logs import Message, Tick, decode_log, packet_log
from corpus_tasks.media.scan.packets import Kind, PacketTable
from corpus_tasks.media.scan.resets import RUNNING_ON, Reset, RunningClock
from corpus_tasks.media.scan.spot_checks import with_spot_checks
from corpus_tasks.media.scan.steps import DECODE, PACKETS
from corpus_tasks.media.scan.timeline import Timeline, timelines_of

# The Matroska and MP4 demuxers say this when a file ends too soon.
CUT_OFF_MESSAGE = re.compile(
    r"File ended prematurely|Truncating packet of size|: partial file|moov atom not found"
)
# No muxer stores audio this far from its video, so no cut causes such a gap by accident.
MAX_SILENT_END = 2.0
_SHORT_READ = re.compile("Packet corrupt")
# AVI, FLV and program streams put at most this between a packet's position and its data.
_MAX_PACKET_HEADER = 64
# A packet is plain, has a timestamp as on Blu-ray, or has error correction.
_TS_PACKET_SIZES = (188, 192, 204)


@dataclass(frozen=True)
class Scan:
    """The parsed output of a file's scans. Without a decode, the parts that need one are empty."""

    raw: RawOutput
    trusts_idet: bool = False  # whether its verdict stands, whatever the checks on it say
    runs_on: bool = False  # whether times are a cutter's, which may run on across a clock reset

    @cached_property
    def table(self) -> PacketTable:
        table = self._stamped_table
        runs_on = self.runs_on and table.container in RUNNING_ON
        return replace(table, resets=self._resets) if runs_on else table

    @cached_property
    def timelines(self) -> tuple[Timeline, ...]:
        return timelines_of(self.table) if self.table.resets else self._stamped_timelines

    @property
    def reset_moments(self) -> list[float]:
        """The times at which the clock of the main track starts anew."""
        if self.table.resets:
            return RunningClock(self.table.resets).moments
        return [reset.before for reset in self._resets]

    @cached_property
    def _stamped_table(self) -> PacketTable:
        return PacketTable.read(self.raw)

    @cached_property
    def _stamped_timelines(self) -> tuple[Timeline, ...]:
        return timelines_of(self._stamped_table)

    @cached_property
    def _resets(self) -> tuple[Reset, ...]:
        tracks = (t for kind in Kind for t in self._stamped_timelines if t.stream.kind == kind)
        return next((tuple(main.clock.resets) for main in tracks), ())

    @cached_property
    def frames(self) -> Frames:
        lines, start = self.raw.lines(f"{DECODE}.stdout"), self.table.start
        if self.trusts_idet:
            return Frames.parse(
                lines, start, lambda reader: reader.finish(lambda _: False), self.table.resets
            )
        return Frames.parse(
            lines, start, partial(with_spot_checks, self.raw, start), self.table.resets
        )

    @cached_property
    def is_cut_off(self) -> bool:
        if self.table.container == "mpegts":
            return self._ends_within_a_ts_packet()
        return self.says(CUT_OFF_MESSAGE) or self._ends_within_a_packet()

    @property
    def early_end_of_audio(self) -> float | None:
        """The time at which the last audio ends, if the video goes on well past it."""
        videos, audios = self.timelines_of(Kind.VIDEO), self.timelines_of(Kind.AUDIO)
        end = max((each.end for each in audios), default=0.0)
        return end if videos and audios and videos[0].end - end > MAX_SILENT_END else None

    @property
    def keyframes(self) -> list[float]:
        """The times of the first video track's keyframes, in order."""
        return next((sorted(video.keyframes) for video in self.timelines_of(Kind.VIDEO)), [])

    def timelines_of(self, kind: Kind) -> list[Timeline]:
        return [timeline for timeline in self.timelines if timeline.stream.kind == kind]

    def says(self, pattern: re.Pattern[str]) -> bool:
        """Return whether the packet scan logged a match for this pattern, at any level."""
        return any(pattern.search(message.text) for message in self.packet_log())

    def packet_errors(self) -> Iterator[str]:
        return (self.raw.masked(each.text) for each in self.packet_log() if each.is_error)

    def decode_events(self) -> Iterator[Tick | str]:
        resets = self.table.resets
        clocks = defaultdict[int, RunningClock](partial(RunningClock, resets))
        for event in decode_log(self.raw.lines(f"{DECODE}.stderr"), self.table.start):
            if isinstance(event, str):
                yield self.raw.masked(event)
            elif resets:
                yield event._replace(second=clocks[event.clock].time_of(event.second))
            else:
                yield event

    def decode_errors(self) -> Iterator[str]:
        return (event for event in self.decode_events() if isinstance(event, str))

    def packet_log(self) -> Iterator[Message]:
        return packet_log(self.raw.lines(f"{PACKETS}.stderr"))

    def _ends_within_a_packet(self) -> bool:
        """Return whether the last packet is cut short, which most demuxers only warn of."""
        lasts = (timeline.last for timeline in self.timelines)
        end = max(((last.position or 0) + last.size for last in lasts), default=0)
        return end + _MAX_PACKET_HEADER >= self.table.size and self.says(_SHORT_READ)

    def _ends_within_a_ts_packet(self) -> bool:
        """Return whether a transport stream ends in the middle of a packet.

        The packet size is inferred from the positions. A capture may also begin within a packet.
        """
        ends = (packet for each in self.timelines for packet in (each.first, each.last))
        positions = [packet.position for packet in ends if packet.position is not None]
        first, last = min(positions, default=0), max(positions, default=0)
        sizes = [size for size in _TS_PACKET_SIZES if (last - first) % size == 0]
        lengths = (self.table.size, self.table.size - last)
        return all(length % size for length in lengths for size in sizes or _TS_PACKET_SIZES)
