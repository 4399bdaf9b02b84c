"""This module writes excerpts one after another, so that they read as one stream.

Each counter and clock is moved by one amount for a whole excerpt. So the joins are smooth, and
every gap or jump inside an excerpt stays just as it was.

Some muxers let a frame overflow into the next PES packet. An excerpt then drops the overflow that
it starts with, and takes along the one that it ends with, so that it holds whole frames.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import BinaryIO

from corpus_tasks.media.frame_choice import TrackKind
from corpus_tasks.media.transport.excerpts import TrackExcerpt, TsExcerpt
from corpus_tasks.media.transport.head import ProgramTables
from corpus_tasks.media.transport.pes_units import HEVC, START_CODE, PesUnit, overflow
from corpus_tasks.media.transport.ts_packets import NULL_PID, TsFile, TsPacket
from media_common.hevc import as_splice_point
from media_common.mpeg_clock import (
    Timestamps,
    read_pcr,
    shift_stamps,
    ticks_between,
    write_pcr,
)

_ARRIVAL_WRAP = 1 << 30
# No frame, with the other tracks' packets between its own, is spread over more bytes.
_REACH = 16 << 20
# This many audio packets are enough for a frame header to show itself by repeating.
_AUDIO_PACKETS = 4
_LENGTH_FIELD = slice(4, 6)


class ExcerptWriter:
    """A writer that joins excerpts into one stream, with smooth counters and clocks."""

    def __init__(
        self, source: TsFile, tables: ProgramTables, out: BinaryIO, *, keep_times: bool
    ) -> None:
        self._keep_times = keep_times
        self._source, self._tables, self._out = source, tables, out
        self._counters = _Counters()
        self._program_clocks = _ProgramClocks()
        self._arrivals = _Arrivals()
        self._following: dict[int, Timestamps] = {}  # by PID, as written

    def write_tables(self) -> None:
        for packet in self._tables.packets:
            self._arrivals.join()
            self._write(packet, 0)

    def write_excerpt(self, excerpt: TsExcerpt) -> None:
        runs = {pid: run for pid, run in excerpt.runs.items() if run}
        tables = excerpt.tables.at(excerpt.lead.offsets.start)
        if tables.stream_types != self._tables.stream_types:
            self._tables = tables
            self._counters.join()
            self.write_tables()
        if excerpt.falls_far_back:
            self._following.clear()  # It keeps its own times, as a first excerpt does.
        lead_shift = self._closing_shift(excerpt.lead) or 0
        shifts = defaultdict(
            lambda: lead_shift, {p: self._shift(runs[p], lead_shift) for p in runs}
        )
        self._counters.join()
        self._arrivals.join()
        if not self._keep_times:
            self._program_clocks.join()
        self._copy(excerpt, shifts)
        self._tables = excerpt.tables.at(excerpt.lead.offsets.stop)
        for pid, run in runs.items():
            self._following[pid] = Timestamps(*(stamp + shifts[pid] for stamp in run.following))
            if run.stop and run.kind is not TrackKind.SPARSE:
                for packet in _closing_packets(self._source, run.stop, self._type_of(run)):
                    self._arrivals.join()
                    self._write_changed(packet, shifts[pid])

    def _copy(self, excerpt: TsExcerpt, shifts: Mapping[int, int]) -> None:
        changed = self._openings(excerpt)
        within, position = excerpt.lead.offsets, excerpt.offsets.start
        for packet in self._source.packets(position, excerpt.offsets.stop, in_sync=position > 0):
            self._copy_garbage(position, packet.offset, within)
            position = packet.offset + self._source.layout.stride
            if packet.offset in changed:
                self._write_changed(changed[packet.offset], shifts[packet.pid])
            elif excerpt.holds(packet):
                self._write(packet, shifts[packet.pid])
            else:
                self._counters.skip(packet.pid)
        self._copy_garbage(position, within.stop, within)

    def _openings(self, excerpt: TsExcerpt) -> dict[int, TsPacket]:
        changed: dict[int, TsPacket] = {}
        for pid, run in excerpt.runs.items():
            if run and not run.at_head and run.kind is not TrackKind.SPARSE:
                kind, joined = self._type_of(run), pid in self._following
                changed |= _opening_packets(self._source, run.first, kind, joined=joined)
        return changed

    def _type_of(self, run: TrackExcerpt) -> int:
        return self._tables.stream_types.get(run.first.pid, 0)

    def _closing_shift(self, run: TrackExcerpt) -> int | None:
        """Return the least shift with which a track overlaps nothing already written of it."""
        following = self._following.get(run.first.pid)
        if following is None or self._keep_times:
            return None
        return max(map(ticks_between, run.first.stamps, following))

    def _shift(self, run: TrackExcerpt, lead_shift: int) -> int:
        """Return a track's shift. Video and audio each go on gaplessly, so they may drift."""
        if run.kind is not TrackKind.SPARSE and (shift := self._closing_shift(run)) is not None:
            return shift
        return lead_shift

    def _write_changed(self, packet: TsPacket, shift: int) -> None:
        """Write an edited packet. If it has lost its payload, its counter must not advance."""
        self._counters.skip(packet.pid)
        self._write(packet, shift)
        self._counters.skip(packet.pid)

    def _copy_garbage(self, start: int, stop: int, within: range) -> None:
        if start < stop:
            self._out.writelines(
                self._source.between(max(start, within.start), min(stop, within.stop))
            )

    def _write(self, packet: TsPacket, shift: int) -> None:
        data = bytearray(packet.data)
        if packet.pid != NULL_PID:
            data[3] = data[3] & 0xF0 | self._counters.next(packet)
        if packet.has_pcr:
            write_pcr(data, self._program_clocks.next(packet.pid, read_pcr(data) + shift))
        if shift and packet.starts_unit and packet.has_payload:
            shift_stamps(data, packet.payload_at, shift)
        layout = self._source.layout
        if layout.prefix:
            data[:0] = self._arrivals.next(self._source.read(packet.offset, layout.prefix))
        if layout.suffix:
            data += self._source.read(packet.offset + len(data), layout.suffix)
        self._out.write(data)


class _Counters:
    """These continuity counters skip nothing where packets were left out on purpose."""

    def __init__(self) -> None:
        self._last: dict[int, int] = {}
        self._shifts: dict[int, int] = {}

    def join(self) -> None:
        self._shifts.clear()

    def skip(self, pid: int) -> None:
        self._shifts.pop(pid, None)

    def next(self, packet: TsPacket) -> int:
        pid = packet.pid
        if pid not in self._shifts:
            expected = self._last[pid] + packet.has_payload if pid in self._last else packet.counter
            self._shifts[pid] = expected - packet.counter
        self._last[pid] = (packet.counter + self._shifts[pid]) % 16
        return self._last[pid]


class _ProgramClocks:
    """These are the PCRs. They lead the frames by a varying amount, so may wait after a join."""

    def __init__(self) -> None:
        self._last: dict[int, int] = {}
        self._catching_up: set[int] = set()

    def join(self) -> None:
        self._catching_up = set(self._last)

    def next(self, pid: int, ticks: int) -> int:
        if pid in self._catching_up and ticks_between(self._last[pid], ticks) <= 0:
            ticks = self._last[pid] + 1
        else:
            self._catching_up.discard(pid)
        self._last[pid] = ticks
        return ticks


class _Arrivals:
    """These are the arrival times of M2TS, which are the low 30 bits of each packet's prefix."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._shift: int | None = None

    def join(self) -> None:
        self._shift = None

    def next(self, prefix: bytes) -> bytes:
        flags, arrival = divmod(int.from_bytes(prefix), _ARRIVAL_WRAP)
        if self._shift is None:
            self._shift = 0 if self._last is None else self._last + 1 - arrival
        self._last = (arrival + self._shift) % _ARRIVAL_WRAP
        return (flags * _ARRIVAL_WRAP + self._last).to_bytes(4)


def _opening_packets(
    source: TsFile, unit: PesUnit, stream_type: int, *, joined: bool
) -> dict[int, TsPacket]:
    """Return replacements, by offset, for the packets of the `unit` that starts an excerpt."""
    packets, pes, excess = _read_unit(source, unit, stream_type)
    data_at = _data_at(pes)
    if joined and stream_type == HEVC:
        for match in START_CODE.finditer(bytes(pes), data_at):
            pes[match.end()] = as_splice_point(pes[match.end()])
    if length := int.from_bytes(pes[_LENGTH_FIELD]):
        pes[_LENGTH_FIELD] = max(length - excess, 0).to_bytes(2)
    changed = _without(packets, pes, range(data_at, data_at + excess))
    return {new.offset: new for old, new in zip(packets, changed, strict=True) if new != old}


def _closing_packets(source: TsFile, unit: PesUnit, stream_type: int) -> list[TsPacket]:
    """Return the packets that end an excerpt before `unit`: its overflow, with no timestamps."""
    packets, pes, excess = _read_unit(source, unit, stream_type)
    if not excess:
        return []
    data_at = _data_at(pes)
    length = data_at - _LENGTH_FIELD.stop + excess
    pes[_LENGTH_FIELD] = (length if length <= 0xFFFF else 0).to_bytes(2)
    pes[7], pes[9:data_at] = 0, b"\xff" * (data_at - 9)
    kept = _without(packets, pes, range(data_at + excess, len(pes)))
    return [packet for packet in kept if packet.has_payload]


def _read_unit(
    source: TsFile, unit: PesUnit, stream_type: int
) -> tuple[list[TsPacket], bytearray, int]:
    """Return the unit's packets, their joined payloads, and the size of its overflow."""
    groups = list(
        islice(_pes_packets(source, unit), 1 if unit.kind is TrackKind.VIDEO else _AUDIO_PACKETS)
    )
    whole = [b"".join(packet.payload for packet in group) for group in groups]
    data = [pes[_data_at(pes) :] for pes in whole]
    excess = overflow(stream_type, b"".join(data))
    return groups[0], bytearray(whole[0]), excess if excess < len(data[0]) else 0


def _pes_packets(source: TsFile, unit: PesUnit) -> Iterator[list[TsPacket]]:
    group: list[TsPacket] = []
    for packet in source.packets(unit.offset, unit.offset + _REACH, in_sync=True):
        if packet.pid == unit.pid and packet.payload:
            if packet.starts_unit and group:
                yield group
                group = []
            group.append(packet)
    yield group


def _data_at(pes: bytes | bytearray) -> int:
    return 9 + int.from_bytes(pes[8:9])


def _without(packets: list[TsPacket], pes: bytearray, gone: range) -> Iterator[TsPacket]:
    start = 0
    for packet in packets:
        stop = start + len(packet.payload)
        payload = pes[start : min(stop, gone.start)] + pes[max(start, gone.stop) : stop]
        yield packet.with_payload(bytes(payload))
        start = stop
