"""This module chooses the excerpt for a window: the bytes that each track needs for it.

Tracks are cut by time and not at one place, because sound is sent up to a second after its picture.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from corpus_tasks.media.frame_choice import (
    ROUNDING,
    FrameEnd,
    TrackKind,
    find_end,
    last_keyframe,
    leading_frames,
)
from corpus_tasks.media.transport.pes_units import PesUnit, Trait
from corpus_tasks.media.transport.table_changes import TableChanges
from corpus_tasks.media.transport.time_index import NearbyUnits, TimedUnits
from corpus_tasks.media.transport.ts_packets import TsPacket
from corpus_tasks.model.windows import Window
from media_common.mpeg_clock import (
    TICKS_PER_SECOND,
    Timestamps,
    seconds_between,
    ticks_between,
)

# No PES packet holds more sound than this.
_LONGEST_AUDIO_SECONDS = 1.0
# ffmpeg takes a timestamp that is a minute before a file's first one for a wrap of the clock.
_FAR_BACK_SECONDS = 50
# These make a place to start, best first. Some streams have none of the better ones.
_ENTRIES = (Trait.KEYFRAME, Trait.PARAMETERS, Trait.NONE)


@dataclass(frozen=True, slots=True)
class TrackExcerpt:
    """A track's excerpt is the packets of its PID in a range of offsets."""

    kind: TrackKind
    offsets: range
    skipped: range  # the leading frames of an open GOP
    first: PesUnit
    stop: PesUnit | None  # the first one that is left out
    following: Timestamps  # that the next frame would have
    window: Window

    @property
    def at_head(self) -> bool:
        return self.offsets.start == 0

    @property
    def has_parameters(self) -> bool:
        return self.at_head or Trait.PARAMETERS in self.first.traits


@dataclass(frozen=True, slots=True)
class TsExcerpt:
    """The packets that all tracks need for one window."""

    lead: TrackExcerpt  # Tables, padding and garbage are kept where they lie within its offsets.
    runs: Mapping[int, TrackExcerpt | None]  # by PID; None for a track that is silent here
    tables: TableChanges
    wanted: Window

    @property
    def starts_on_refresh(self) -> bool:
        return Trait.REFRESH in self.lead.first.traits and not self.lead.at_head

    @property
    def offsets(self) -> range:
        ranges = [run.offsets for run in self.runs.values() if run]
        return range(min(r.start for r in ranges), max(r.stop for r in ranges))

    @property
    def falls_far_back(self) -> bool:
        """Return whether its clock is set back so far that a reader needs the sample's start."""
        lead = self.lead
        advance = seconds_between(lead.first.stamps.dts, lead.following.dts)
        return lead.window.seconds - advance > _FAR_BACK_SECONDS

    def holds(self, packet: TsPacket) -> bool:
        if packet.pid not in self.runs:
            return packet.offset in self.lead.offsets
        run = self.runs[packet.pid]
        return run is not None and packet.offset in run.offsets and packet.offset not in run.skipped


def lacks_keyframe(nearby: NearbyUnits, start: float) -> bool:
    videos = (track for track in nearby.tracks.values() if track.kind is TrackKind.VIDEO)
    return any(_entry(track, start, _ENTRIES[0]) is None for track in videos)


def choose_excerpt(nearby: NearbyUnits, lead_pid: int, window: Window) -> TsExcerpt:
    track = nearby.tracks[lead_pid]
    first = _best_entry(track, window.start)
    at_head = nearby.start == 0 and (first == 0 or track.shown[first] > window.start + ROUNDING)
    lead = _run(nearby, track, first, window.end, at_head=at_head)
    # At the end of the file every track runs out, however far it reaches past the lead.
    end = float("inf") if lead.offsets.stop == nearby.stop else lead.window.end
    span = Window(lead.window.start, end)
    runs = {
        pid: lead if pid == lead_pid else _other_track(nearby, other, span, at_head=at_head)
        for pid, other in nearby.tracks.items()
    }
    return TsExcerpt(lead, runs, nearby.tables, window)


def _other_track(
    nearby: NearbyUnits, track: TimedUnits, span: Window, *, at_head: bool
) -> TrackExcerpt | None:
    first = 0 if at_head else _best_entry(track, span.start)
    if not at_head and track.kind is not TrackKind.VIDEO:
        reach = _LONGEST_AUDIO_SECONDS if track.kind is TrackKind.AUDIO else 0
        first += track.shown[first] < span.start - reach
    if first == len(track.units) or track.shown[first] >= span.end:
        return None
    return _run(nearby, track, first, span.end, at_head=at_head)


def _best_entry(track: TimedUnits, start: float) -> int:
    """Return the last unit to start from by `start`, or else the first one after it."""
    if (keyframe := _entry(track, start, Trait.KEYFRAME)) is not None:
        return keyframe
    traits = next(t for t in _ENTRIES if any(t in unit.traits for unit in track.units))
    entry = _entry(track, start, traits)
    if entry is None:
        return next(at for at, unit in enumerate(track.units) if traits in unit.traits)
    return entry


def _entry(track: TimedUnits, start: float, traits: Trait) -> int | None:
    entries = [
        (at, track.shown[at]) for at, unit in enumerate(track.units) if traits in unit.traits
    ]
    if traits is Trait.KEYFRAME:
        entries = sorted([*entries, *_refreshes(track)])
    return last_keyframe(reversed(entries), start)


def _refreshes(track: TimedUnits) -> list[tuple[int, float]]:
    """Return each start of an intra refresh, with the time by which the picture is whole.

    That is at the next one at the latest, since a refresh ends before another starts.
    """
    starts = [at for at, unit in enumerate(track.units) if Trait.REFRESH in unit.traits]
    return [(at, track.shown[following]) for at, following in pairwise(starts)]


def _run(
    nearby: NearbyUnits, track: TimedUnits, first: int, end: float, *, at_head: bool
) -> TrackExcerpt:
    units, shown = track.units, track.shown
    found = find_end(shown, first, end)
    stop = found.stop if found else None
    offsets = [*(unit.offset for unit in units), nearby.stop]
    leading = leading_frames(shown, first)
    skips = track.kind is TrackKind.VIDEO and not at_head
    following, ends = _following(track, first, found)
    return TrackExcerpt(
        kind=track.kind,
        offsets=range(0 if at_head else offsets[first], offsets[stop or -1]),
        skipped=range(offsets[leading.start], offsets[leading.stop]) if skips else range(0),
        first=units[first],
        stop=units[stop] if stop else None,
        following=following,
        window=Window(0 if at_head else max(shown[first], 0), max(ends, 0)),
    )


def _following(track: TimedUnits, first: int, found: FrameEnd | None) -> tuple[Timestamps, float]:
    """Return the timestamps and the time at which the track would go on."""
    units, shown = track.units, track.shown
    if found:
        stop, resumes = found
        return Timestamps(
            units[shown.index(resumes, stop)].stamps.pts, units[stop].stamps.dts
        ), resumes
    latest = max(range(first, len(units)), key=shown.__getitem__)
    is_steady = track.kind is not TrackKind.SPARSE and len(units) > 1
    step = max(ticks_between(units[-2].stamps.dts, units[-1].stamps.dts), 1) if is_steady else 1
    stamps = Timestamps(units[latest].stamps.pts + step, units[-1].stamps.dts + step)
    return stamps, shown[latest] + step / TICKS_PER_SECOND
