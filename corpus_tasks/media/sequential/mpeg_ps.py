"""This splicer copies a program stream's packs, and moves their clocks.

Packets hold pieces of frames. So where a stream begins or ends in a run, its packet is trimmed to
the frame, and padding keeps the pack's size. Each stream is cut by its own time.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media import generic_splice
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.sequential import ps_packets as ps
from corpus_tasks.media.sequential.clock import RunningClock
from corpus_tasks.media.sequential.ps_frames import Boundary, VideoParser, other_boundaries
from corpus_tasks.media.sequential.ps_packets import TICKS, UNITS, WRAP, Packet, Unit
from corpus_tasks.media.sequential.runs import CutPoint, Run, choose_runs, kept_windows
from corpus_tasks.media.sequential.walking import with_next_offsets
from corpus_tasks.model.windows import Window

# Streams are sent at most a second apart. Some muxers take more.
_SKEW_SECONDS = 4
_SKEW = _SKEW_SECONDS * TICKS
# A stream's last frame may be shown this little before the next run's first.
_LEAST_STEP = TICKS // 100
_OPENING_UNITS = 512


class _State(NamedTuple):
    boundary: Boundary | None  # None at the file's ends
    look_back: int  # the offset of a pack before which no stream has reached this time


class _Place(Enum):
    BEFORE = auto()
    INSIDE = auto()
    AFTER = auto()


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write `windows` of an MPEG program stream to `target`, and return the spans kept."""
    if generic_splice.is_the_only_splicer(take_inventory(source)):
        return generic_splice.splice(source, windows, target)
    with source.open("rb") as file, target.open("wb") as out:
        reader = FileReader(file)
        opening = [*islice(_packets(reader, 0), _OPENING_UNITS)]
        lead = next((p.stream for *_, p in opening if p and p.stream[0] in ps.VIDEO), None)
        firsts = {p.stream: p.stamps[0] for *_, p in reversed(opening) if p and p.stamps}
        if lead not in firsts or not lead or opening[0][0].code != ps.PACK:
            raise CannotCut("the file does not begin with a pack and with video")
        origin = min(first for first in firsts.values() if firsts[lead] - first < _SKEW)
        until = max((window.end for window in windows), default=0)
        runs = choose_runs(_cut_points(reader, lead, origin, until), windows).runs
        kept = kept_windows(runs)
        writer = _Writer(reader, out, lead, ps.pack_time(opening[0][1]))
        if runs[0].start.offset:
            writer.write_opening(opening)
        for run in runs:
            writer.write(run)
        ending = reader.read(reader.size - 4, 4)
        if runs[-1].stop.state.boundary and ending == bytes([0, 0, 1, ps.END]):
            out.write(ending)
    return kept


class _Item(NamedTuple):
    unit: Unit
    data: bytes
    end: int  # the offset of the next unit
    packet: Packet | None


def _packets(reader: FileReader, start: int) -> Iterator[_Item]:
    for unit, end in with_next_offsets(UNITS.walk(reader, start, reader.size), reader.size):
        data = reader.read(unit.offset, min(unit.stop, end) - unit.offset)
        if unit.code != ps.PACK or unit.stop <= end:
            yield _Item(unit, data, end, Packet.parse(data))
        else:
            yield _Item(unit._replace(code=ps.PADDING), data, end, None)  # It is only damage.


def _cut_points(
    reader: FileReader, lead: tuple[int, int], origin: int, until: float
) -> Iterator[CutPoint[_State]]:
    """Yield the packets in which a group of pictures begins, up to the first after `until`."""
    yield CutPoint(0, 0, _State(None, 0))
    parser, clock, pack = VideoParser(), RunningClock(), 0
    earlier = deque([(0, 0.0)])  # packs, with their seconds
    for unit, _, _, packet in _packets(reader, 0):
        pack = unit.offset if unit.code == ps.PACK else pack
        if not packet or packet.stream != lead:
            continue
        boundary = next(iter([*parser.boundaries(packet)]), None)
        if not packet.stamps or (time := clock.read(packet.stamps[-1] / TICKS)) is None:
            continue
        time -= origin / TICKS
        earlier.append((pack, time))
        while earlier[1][1] < time - _SKEW_SECONDS:
            earlier.popleft()
        if boundary and len(earlier) > 2:
            seconds = time + (boundary.stamps[0] - packet.stamps[-1]) / TICKS
            if abs(seconds - time) < 60:
                yield CutPoint(unit.offset, seconds, _State(boundary, earlier[0][0]))
                if seconds > until:
                    return
    yield CutPoint(reader.size, clock.end - origin / TICKS, _State(None, 0))


class _Selection:
    """A selection follows each stream into and out of one run."""

    def __init__(self, run: Run[_State], lead: tuple[int, int]) -> None:
        self._run, self._lead = run, lead
        self._first = _Place.BEFORE if run.start.state.boundary else _Place.INSIDE
        self._places: dict[tuple[int, int], _Place] = {}
        self.is_over = False

    def keep(self, offset: int, packet: Packet) -> Packet | None:
        """Return the part of a packet that is in the run."""
        place = self._places.get(packet.stream, self._first)
        start, stop = self._crossings(offset, packet, place)
        if self._run.stop.state.boundary and offset > self._run.stop.offset and packet.stamps:
            stamp = self._run.stop.state.boundary.stamps[0]
            self.is_over = packet.stream == self._lead and abs(packet.stamps[0] - stamp) > _SKEW
        is_kept = place is _Place.INSIDE or start is not None
        self._places[packet.stream] = _Place.AFTER if stop else _Place.INSIDE if is_kept else place
        if not is_kept or not (start or stop):
            return packet if is_kept else None
        payload = packet.payload[start.at if start else 0 : stop.at if stop else None]
        if not payload:
            return None
        if start:
            return packet.holding(start.lacking + payload, start.stamps)
        return packet.holding(payload, packet.stamps)

    def _crossings(
        self, offset: int, packet: Packet, place: _Place
    ) -> tuple[Boundary | None, Boundary | None]:
        """Return where in the packet its stream enters the run, and where it leaves."""
        start = stop = None
        if place is _Place.BEFORE:
            start = self._crossing(self._run.start, offset, packet, 0)
        if place is _Place.INSIDE or start:
            stop = self._crossing(self._run.stop, offset, packet, _LEAST_STEP)
        return start, stop

    def _crossing(
        self, point: CutPoint[_State], offset: int, packet: Packet, early: int
    ) -> Boundary | None:
        if not (video := point.state.boundary):
            return None
        if packet.stream == self._lead:
            return video if offset == point.offset else None
        for boundary in other_boundaries(packet):
            late = boundary.stamps[0] + early - video.stamps[0]
            # A stream on another clock can only be cut where the pictures are.
            if late >= 0 if abs(late) < _SKEW else offset >= point.offset:
                return boundary
        return None


class _Writer:
    """A writer appends runs to a clip, so that the pictures' decoding times follow on."""

    def __init__(self, reader: FileReader, out: BinaryIO, lead: tuple[int, int], time: int) -> None:
        self._reader, self._out, self._lead = reader, out, lead
        self._time = time  # of the last pack written
        self._shift: int | None = None
        self._is_joining = False
        self._due: int | None = None  # the time at which the next run's first picture is shown

    def write_opening(self, opening: Sequence[_Item]) -> None:
        """Write the first pack without its media, for the headers that describe the streams."""
        first, *rest = opening
        self._out.write(first.data)
        for item in takewhile(lambda item: item.unit.code != ps.PACK, rest):
            self._out.write(ps.padding(len(item.data)) if item.packet else item.data)

    def write(self, run: Run[_State]) -> None:
        start, stop = run.start.state.boundary, run.stop.state.boundary
        self._shift, self._is_joining = None if start else 0, start is not None
        if start and self._due is not None:
            self._shift = start.stamps[0] - self._due
        selection = _Selection(run, self._lead)
        pack: list[tuple[_Item, Packet | None]] = []
        for item in _packets(self._reader, run.start.state.look_back):
            if item.unit.code == ps.PACK or len(pack) > _OPENING_UNITS:
                self._write_pack(pack, run.offsets)
                pack = []
                if selection.is_over:
                    break
            pack.append((item, item.packet and selection.keep(item.unit.offset, item.packet)))
        self._write_pack(pack, run.offsets)
        self._due = stop.stamps[0] - (self._shift or 0) if stop else None

    def _write_pack(self, pack: Sequence[tuple[_Item, Packet | None]], offsets: range) -> None:
        def has_damage(item: _Item) -> bool:
            return item.unit.stop != item.end and item.unit.offset in offsets

        is_inside = any(item.unit.offset in offsets for item, _ in pack)
        has_media = any(item.packet for item, _ in pack)
        if not any(kept or has_damage(item) for item, kept in pack) and (
            has_media or not is_inside
        ):
            return
        for item, kept in pack:
            if item.unit.code == ps.PACK:
                self._out.write(ps.timed_pack(item.data, self._moved(ps.pack_time(item.data))))
            elif item.packet and (kept or not has_damage(item)):
                data = kept.packed(self._shift or 0) if kept else b""
                self._out.write(data + ps.padding(len(item.data) - len(data)))
            else:
                self._out.write(item.packet.packed(self._shift or 0) if item.packet else item.data)
            if has_damage(item):
                self._out.writelines(self._reader.between(item.unit.stop, item.end))

    def _moved(self, time: int) -> int:
        """Return a pack's time in the clip."""
        if self._shift is None:
            self._shift = time - self._time - 1
        moved = time - self._shift
        if self._time - moved > WRAP // 2:
            moved += WRAP
        self._is_joining &= 0 <= self._time - moved < _SKEW
        if self._is_joining:
            moved = self._time + 1  # One stream begins before another has ended.
        elif moved < 0:
            self._shift, moved = time, 0  # A clock that falls back can fall only to zero.
        self._time = moved
        return moved
