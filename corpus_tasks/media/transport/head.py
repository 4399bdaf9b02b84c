"""What the start of a file tells: its tables, its tracks and its first timestamp."""

from dataclasses import dataclass

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.transport.clock import seconds_between
from corpus_tasks.media.transport.codecs import Kind
from corpus_tasks.media.transport.packets import Source
from corpus_tasks.media.transport.tables import Tables, read_tables
from corpus_tasks.media.transport.units import Unit, read_units

# As far as ffprobe looks for tracks.
_HEAD_BYTES = 5_000_000
_HEAD_SECONDS = 7
# Timestamps of one program are never this far apart at one place in a file.
SAME_CLOCK_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Head:
    tables: Tables
    firsts: tuple[Unit, ...]  # of each track
    lead: Unit  # the first of the track that times are taken from
    origin: int


def read_head(source: Source) -> Head:
    tables = read_tables(source.packets(0, _HEAD_BYTES))
    firsts: dict[int, Unit] = {}
    for unit in read_units(source.packets(0, _HEAD_BYTES), tables.stream_types):
        first = firsts.setdefault(unit.pid, unit)
        is_late = seconds_between(first.stamps.dts, unit.stamps.dts) > _HEAD_SECONDS
        if is_late and any(seen.kind is Kind.VIDEO for seen in firsts.values()):
            break
    # A PID that no table lists is more likely damage than a track.
    tracks = [firsts[pid] for pid in tables.stream_types if pid in firsts] or [*firsts.values()]
    if not tracks:
        raise CannotCut("it has no timestamps near its start; it may be scrambled")
    lead = min(tracks, key=lambda unit: unit.kind)
    leads = {seconds_between(lead.stamps.pts, unit.stamps.pts): unit for unit in tracks}
    earliest = leads[min(seconds for seconds in leads if seconds > -SAME_CLOCK_SECONDS)]
    return Head(tables, tuple(tracks), lead, earliest.stamps.pts)
