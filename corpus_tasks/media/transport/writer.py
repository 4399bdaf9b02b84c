"""Writing pieces one after another, so that they read as one stream.

Each counter and clock is moved by one amount for a whole piece. So the joins are smooth, and every
gap or jump inside a piece stays just as it was.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import BinaryIO

from corpus_tasks.media.transport.clock import (
    Stamps,
    read_pcr,
    shift_stamps,
    ticks_between,
    write_pcr,
)
from corpus_tasks.media.transport.codecs import Kind
from corpus_tasks.media.transport.edges import closing, opening
from corpus_tasks.media.transport.packets import NULL_PID, Packet, Source
from corpus_tasks.media.transport.pieces import Piece, Run
from corpus_tasks.media.transport.tables import Tables

_ARRIVAL_WRAP = 1 << 30


class Writer:
    def __init__(self, source: Source, tables: Tables, out: BinaryIO) -> None:
        self._source, self._tables, self._out = source, tables, out
        self._counters = _Counters()
        self._references = _References()
        self._arrivals = _Arrivals()
        self._following: dict[int, Stamps] = {}  # by PID, as written

    def write_tables(self) -> None:
        for packet in self._tables.packets:
            self._arrivals.join()
            self._write(packet, 0)

    def write_piece(self, piece: Piece) -> None:
        runs = {pid: run for pid, run in piece.runs.items() if run}
        if piece.falls_far_back:
            self._following.clear()  # It keeps its own times, as a first piece does.
        lead_shift = self._closing_shift(piece.lead) or 0
        shifts = defaultdict(
            lambda: lead_shift, {p: self._shift(runs[p], lead_shift) for p in runs}
        )
        for mended in (self._counters, self._references, self._arrivals):
            mended.join()
        self._copy(piece, shifts)
        for pid, run in runs.items():
            self._following[pid] = Stamps(*(stamp + shifts[pid] for stamp in run.following))
            if run.stop and run.kind is not Kind.SPARSE:
                for packet in closing(self._source, run.stop, self._type_of(run)):
                    self._arrivals.join()
                    self._write_changed(packet, shifts[pid])

    def _copy(self, piece: Piece, shifts: Mapping[int, int]) -> None:
        changed = self._openings(piece)
        within, position = piece.lead.offsets, piece.offsets.start
        for packet in self._source.packets(position, piece.offsets.stop, in_sync=position > 0):
            self._copy_garbage(position, packet.offset, within)
            position = packet.offset + self._source.framing.stride
            if packet.offset in changed:
                self._write_changed(changed[packet.offset], shifts[packet.pid])
            elif piece.holds(packet):
                self._write(packet, shifts[packet.pid])
            else:
                self._counters.skip(packet.pid)
        self._copy_garbage(position, within.stop, within)

    def _openings(self, piece: Piece) -> dict[int, Packet]:
        changed: dict[int, Packet] = {}
        for pid, run in piece.runs.items():
            if run and not run.at_head and run.kind is not Kind.SPARSE:
                joined = pid in self._following
                changed |= opening(self._source, run.first, self._type_of(run), joined=joined)
        return changed

    def _type_of(self, run: Run) -> int:
        return self._tables.stream_types.get(run.first.pid, 0)

    def _closing_shift(self, run: Run) -> int | None:
        """The least shift with which a track overlaps nothing that has been written of it."""
        following = self._following.get(run.first.pid)
        return None if following is None else max(map(ticks_between, run.first.stamps, following))

    def _shift(self, run: Run, lead_shift: int) -> int:
        """Picture and sound each go on without a gap, so they may get a little out of step."""
        if run.kind is not Kind.SPARSE and (shift := self._closing_shift(run)) is not None:
            return shift
        return lead_shift

    def _write_changed(self, packet: Packet, shift: int) -> None:
        """It may have lost its payload, and then it does not count."""
        self._counters.skip(packet.pid)
        self._write(packet, shift)
        self._counters.skip(packet.pid)

    def _copy_garbage(self, start: int, stop: int, within: range) -> None:
        if start < stop:
            self._out.writelines(
                self._source.chunks(max(start, within.start), min(stop, within.stop))
            )

    def _write(self, packet: Packet, shift: int) -> None:
        data = bytearray(packet.data)
        if packet.pid != NULL_PID:
            data[3] = data[3] & 0xF0 | self._counters.next(packet)
        if packet.has_pcr:
            write_pcr(data, self._references.next(packet.pid, read_pcr(data) + shift))
        if shift and packet.starts_unit and packet.has_payload:
            shift_stamps(data, packet.payload_at, shift)
        framing = self._source.framing
        if framing.prefix:
            data[:0] = self._arrivals.next(self._source.read(packet.offset, framing.prefix))
        if framing.suffix:
            data += self._source.read(packet.offset + len(data), framing.suffix)
        self._out.write(data)


class _Counters:
    """Continuity counters, which skip nothing where packets were left out on purpose."""

    def __init__(self) -> None:
        self._last: dict[int, int] = {}
        self._shifts: dict[int, int] = {}

    def join(self) -> None:
        self._shifts.clear()

    def skip(self, pid: int) -> None:
        self._shifts.pop(pid, None)

    def next(self, packet: Packet) -> int:
        pid = packet.pid
        if pid not in self._shifts:
            expected = self._last[pid] + packet.has_payload if pid in self._last else packet.counter
            self._shifts[pid] = expected - packet.counter
        self._last[pid] = (packet.counter + self._shifts[pid]) % 16
        return self._last[pid]


class _References:
    """PCRs. They run ahead of the frames by a varying amount, so after a join they may wait."""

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
    """The arrival times of M2TS: the low 30 bits of each packet's prefix."""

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
