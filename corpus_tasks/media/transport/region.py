"""The units of every track around a window, each with its time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frames import REORDER_DEPTH
from corpus_tasks.media.transport.codecs import Kind
from corpus_tasks.media.transport.head import SAME_CLOCK_SECONDS, Head
from corpus_tasks.media.transport.packets import Source
from corpus_tasks.media.transport.timeline import Anchor, Timeline
from corpus_tasks.media.transport.units import Unit, read_units

# About an hour of one program, and 100 MB of memory.
_MOST_UNITS = 300_000


@dataclass(frozen=True, slots=True)
class Track:
    units: list[Unit] = field(default_factory=list)
    shown: list[float] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return min(unit.kind for unit in self.units)


@dataclass(frozen=True, slots=True)
class Region:
    start: int
    stop: int
    tracks: Mapping[int, Track]  # by PID


def read_region(source: Source, head: Head, timeline: Timeline, start: float, end: float) -> Region:
    offset = timeline.offset_before(start)
    units: list[Unit] = []
    stop, frames_past_end = source.length, 0
    for unit in read_units(source.packets(offset, source.length), head.tables.stream_types):
        units.append(unit)
        if len(units) > _MOST_UNITS:
            raise CannotCut(f"a window holds more than {_MOST_UNITS} frames")
        if unit.pid == head.lead.pid:
            is_past = timeline.time_of(unit.offset, unit.stamps.dts) > end
            frames_past_end = frames_past_end + 1 if is_past else 0
            if frames_past_end > REORDER_DEPTH:
                stop = unit.offset
                break
    inside = sorted(unit for unit in units if unit.offset < stop)
    return Region(offset, stop, _timed(inside, head.lead.pid, timeline))


def _timed(units: list[Unit], lead_pid: int, timeline: Timeline) -> dict[int, Track]:
    lead = next((unit for unit in units if unit.pid == lead_pid), None)
    if lead is None:
        raise CannotCut("its main track has no timestamps around a window")
    tracks: dict[int, Track] = defaultdict(Track)
    clocks = _Clocks()
    for unit in units:
        lead = unit if unit.pid == lead_pid else lead
        now = Anchor(lead.stamps.dts, timeline.time_of(lead.offset, lead.stamps.dts))
        tracks[unit.pid].units.append(unit)
        tracks[unit.pid].shown.append(clocks.time_of(unit, now))
    return dict(tracks)


class _Clocks:
    """Another program has a clock of its own, which is set by the lead's where they first meet."""

    def __init__(self) -> None:
        self._own: dict[int, Anchor] = {}

    def time_of(self, unit: Unit, now: Anchor) -> float:
        for anchor in (now, self._own.get(unit.pid, now)):
            if abs(anchor.time_of(unit.stamps.dts) - now.seconds) < SAME_CLOCK_SECONDS:
                return anchor.time_of(unit.stamps.pts)
        self._own[unit.pid] = Anchor(unit.stamps.dts, now.seconds)
        return self._own[unit.pid].time_of(unit.stamps.pts)
