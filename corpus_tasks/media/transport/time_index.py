"""This module finds times and the units around them, from a few readings of the lead's clock.

Time is the clock's, counted from the first timestamp and on through every wrap. Where the clock is
set back, as between two recordings, time carries on, so that each time has one place.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import REORDER_DEPTH, TrackKind
from corpus_tasks.media.transport.head import SAME_CLOCK_SECONDS, StreamHead
from corpus_tasks.media.transport.pes_units import PesUnit, read_units
from corpus_tasks.media.transport.table_changes import TableChanges
from corpus_tasks.media.transport.ts_packets import TsFile
from media_common.mpeg_clock import read_stamps, seconds_between, ticks_between

_FIRST_READINGS = 16
# A reading is given up after this many bytes without a frame of the lead track.
_REACH = 8 << 20
# Bisecting further would read more than it saves.
_NEAR = 1 << 16
# A smaller step back is a fault in a few frames, and no new start of the clock.
_RESET_SECONDS = 1.0
_TYPICAL_FRAME_SECONDS = 0.04
# This is about an hour of one program, and 100 MB of memory.
_MOST_UNITS = 300_000


class _Reading(NamedTuple):
    offset: int
    dts: int


class KnownTime(NamedTuple):
    """A known time is one reading of a clock, and the seconds that it stands for."""

    ticks: int
    seconds: float

    def time_of(self, ticks: int) -> float:
        return self.seconds + seconds_between(self.ticks, ticks)


class TimeIndex:
    """A map between offsets and times, made from a few readings of the lead track's clock."""

    def __init__(self, source: TsFile, head: StreamHead) -> None:
        self._source, self._pid = source, head.lead.pid
        self._offsets = [0]
        self._known_times = [KnownTime(head.origin, 0)]
        last = _Reading(head.lead.offset, head.lead.stamps.dts)
        for offset in self._first_reading_offsets():
            if (reading := self._reading(offset)) and reading.offset > last.offset:
                self._extend(last, reading)
                last = reading
        self.known_until = self.time_of(*last)

    def time_of(self, offset: int, ticks: int) -> float:
        """Return the time of a timestamp of the lead track that was found at `offset`."""
        return self._known_times[bisect_right(self._offsets, offset) - 1].time_of(ticks)

    def offset_before(self, seconds: float) -> int:
        """Return an offset shortly before the lead track reaches a time."""
        low, high = 0, self._source.size if seconds > 0 else 0
        while high - low > _NEAR:
            middle = (low + high) // 2
            if (reading := self._reading(middle)) and self.time_of(*reading) <= seconds:
                low = middle
            else:
                high = middle
        return low

    def _first_reading_offsets(self) -> Iterator[int]:
        length = self._source.size
        yield from (length * part // _FIRST_READINGS for part in range(1, _FIRST_READINGS))
        yield from (length - back for back in (1 << 22, 1 << 19, 1 << 16) if back < length)

    def _extend(self, last: _Reading, reading: _Reading) -> None:
        if _is_reset(last, reading):
            before, after = self._find_reset(last, reading)
            self._record(after, self.time_of(*before) + _TYPICAL_FRAME_SECONDS)
        self._record(reading, self.time_of(*reading))

    def _record(self, reading: _Reading, seconds: float) -> None:
        self._offsets.append(reading.offset)
        self._known_times.append(KnownTime(reading.dts, seconds))

    def _find_reset(self, before: _Reading, after: _Reading) -> tuple[_Reading, _Reading]:
        while (middle := self._reading((before.offset + after.offset) // 2)) and (
            before.offset < middle.offset < after.offset
        ):
            before, after = (before, middle) if _is_reset(before, middle) else (middle, after)
        steps = pairwise(self._readings(before.offset, after.offset + 1))
        return next((step for step in steps if _is_reset(*step)), (before, after))

    def _reading(self, offset: int) -> _Reading | None:
        """Return the median of the next three readings, so that one wild timestamp is ignored."""
        found = list(islice(self._readings(offset, offset + _REACH), 3))
        if not found:
            return None
        return sorted(found, key=lambda one: ticks_between(found[0].dts, one.dts))[len(found) // 2]

    def _readings(self, start: int, stop: int) -> Iterator[_Reading]:
        for packet in self._source.packets(start, stop):
            is_start = packet.pid == self._pid and packet.starts_unit
            if is_start and (stamps := read_stamps(packet.payload)):
                yield _Reading(packet.offset, stamps.dts)


def _is_reset(earlier: _Reading, later: _Reading) -> bool:
    return seconds_between(earlier.dts, later.dts) < -_RESET_SECONDS


@dataclass(frozen=True, slots=True)
class TimedUnits:
    """One track's units, and the time at which each is shown."""

    units: list[PesUnit] = field(default_factory=list)
    shown: list[float] = field(default_factory=list)

    @property
    def kind(self) -> TrackKind:
        return min(unit.kind for unit in self.units)


@dataclass(frozen=True, slots=True)
class NearbyUnits:
    """Every track's units in the range of bytes around a window."""

    start: int
    stop: int
    tracks: Mapping[int, TimedUnits]  # by PID
    tables: TableChanges


def read_nearby_units(
    source: TsFile, head: StreamHead, index: TimeIndex, start: float, end: float
) -> NearbyUnits:
    offset = index.offset_before(start)
    units: list[PesUnit] = []
    stop, frames_past_end = source.size, 0
    tables = TableChanges(head.tables)
    for unit in read_units(tables.follow(source.packets(offset, source.size)), tables.stream_types):
        units.append(unit)
        if len(units) > _MOST_UNITS:
            raise CannotCut(f"a window holds more than {_MOST_UNITS} frames")
        if unit.pid == head.lead.pid:
            is_past = index.time_of(unit.offset, unit.stamps.dts) > end
            frames_past_end = frames_past_end + 1 if is_past else 0
            if frames_past_end > REORDER_DEPTH:
                stop = unit.offset
                break
    inside = sorted(unit for unit in units if unit.offset < stop)
    return NearbyUnits(offset, stop, _timed(inside, head.lead.pid, index), tables)


def _timed(units: list[PesUnit], lead_pid: int, index: TimeIndex) -> dict[int, TimedUnits]:
    lead = next((unit for unit in units if unit.pid == lead_pid), None)
    if lead is None:
        raise CannotCut("the file's main track has no timestamps around a window")
    tracks: dict[int, TimedUnits] = defaultdict(TimedUnits)
    clocks = _Clocks()
    for unit in units:
        lead = unit if unit.pid == lead_pid else lead
        now = KnownTime(lead.stamps.dts, index.time_of(lead.offset, lead.stamps.dts))
        tracks[unit.pid].units.append(unit)
        tracks[unit.pid].shown.append(clocks.time_of(unit, now))
    return dict(tracks)


class _Clocks:
    """These are the clocks of other programs. Each is set by the lead's where they first meet."""

    def __init__(self) -> None:
        self._own: dict[int, KnownTime] = {}

    def time_of(self, unit: PesUnit, now: KnownTime) -> float:
        for known in (now, self._own.get(unit.pid, now)):
            if abs(known.time_of(unit.stamps.dts) - now.seconds) < SAME_CLOCK_SECONDS:
                return known.time_of(unit.stamps.pts)
        self._own[unit.pid] = KnownTime(unit.stamps.dts, now.seconds)
        return self._own[unit.pid].time_of(unit.stamps.pts)
