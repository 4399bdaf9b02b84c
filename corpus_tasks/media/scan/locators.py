"""Finds the times of a file's findings. A locator is a function and a line in `LOCATORS`.

Windows are tight: whoever cuts adds margins, and the lead-in from a keyframe.
"""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.changes import across, changes
from corpus_tasks.media.scan.dating import dated_errors, last_packets
from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import MAX_SILENT_END, Scan
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.scan.steps import Mark
from corpus_tasks.media.scan.timeline import Timeline
from corpus_tasks.model.windows import Site, Topic, Window

Found = tuple[str, Window]  # a label, and where

# This is the label of a timestamp fault that is no one track's.
LEAP = "leap"

# A leap's window reaches this far into the packets on each side.
_LEAP_REACH = 0.5
# No packet lasts this many seconds past the start of the last picture or sound.
_MAX_OVERHANG = 60.0
# A still picture or a timecode may last for the whole file, but no sound or subtitle this long.
_MAX_SECONDS = {"audio": 60.0, "subtitle": 1800.0}


def locate(
    raw: RawOutput, topics: Container[Topic] = tuple(Topic), *, trusts_idet: bool = False
) -> list[Site]:
    """Return the sites that the packet scan and any decode show, by topic and then by time."""
    return sites_in(Scan(raw, trusts_idet, runs_on=True), topics)


def sites_in(
    scan: Scan, topics: Container[Topic] = tuple(Topic), more_changes: Iterable[Found] = ()
) -> list[Site]:
    """Return a scan's sites, with any changes mid-stream that were found by other means."""
    sites, counts = [], Counter[tuple[Topic, str]]()
    for topic, locator in LOCATORS.items():
        found = locator(scan) if topic in topics else ()
        found = chain(found, more_changes if topic is Topic.CHANGE else ())
        for window, label in sorted({(_rounded(window), str(label)) for label, window in found}):
            counts[topic, label] += 1
            # Only all of a track's sites can tell whether some window holds a packet of it.
            if counts[topic, label] <= MAX_SITES or topic is Topic.TRACK:
                sites.append(Site(topic, window, label))
    return sites


def scanned_seconds(raw: RawOutput) -> float:
    """Return the file's length by its packets, whatever its header claims."""
    return seconds_in(Scan(raw, runs_on=True))


def seconds_in(scan: Scan) -> float:
    """Return when the last picture or sound ends, or in a file without any, the last packet."""
    limit = _last_start(scan) + _MAX_OVERHANG
    ends = (each.end if each.end <= limit else each.latest for each in _main_timelines(scan))
    return round(max([0.0, *ends]), 3)


def _captions(scan: Scan) -> Iterator[Found]:
    return (("", span) for span in scan.frames.marked[Mark.CAPTIONS])


def _interlacing(scan: Scan) -> Iterator[Found]:
    yield from (("flagged", span) for span in scan.frames.marked[Mark.INTERLACED])
    yield from (("measured", span) for span in scan.frames.combing.spans)


def _timestamp_faults(scan: Scan) -> Iterator[Found]:
    yield from ((each.stream.label, fault) for each in scan.timelines for fault in each.faults)
    # Where time runs on across a reset, the timelines no longer show it.
    for moment in scan.reset_moments if scan.table.resets else ():
        yield from ((each.stream.label, across(moment)) for each in _main_timelines(scan))
    yield from ((LEAP, window) for window in _leaps(_main_timelines(scan)))


def _leaps(tracks: Sequence[Timeline]) -> Iterator[Window]:
    """Yield a window across each time that every track then playing leaps over."""
    for before, after in (leap for track in tracks for leap in track.clock.leaps[:MAX_SITES]):
        playing = (each for each in tracks if each.first.decoded < before < after < each.latest)
        shared = [
            next((leap for leap in each.clock.leaps if leap[0] < after and before < leap[1]), None)
            for each in playing
        ]
        if shared and None not in shared:
            times = [time for leap in filter(None, shared) for time in leap]
            yield Window(min(times) - _LEAP_REACH, max(times) + _LEAP_REACH)


def _long_packets(scan: Scan) -> Iterator[Found]:
    limit = _last_start(scan) + _MAX_OVERHANG
    for each in scan.timelines:
        if (packet := each.longest) and packet.seconds > _MAX_OVERHANG:
            most = min(_MAX_SECONDS.get(each.stream.kind, math.inf), limit - packet.shown)
            if packet.seconds > most:
                yield each.stream.label, Window(packet.shown, packet.shown)


def _main_timelines(scan: Scan) -> Sequence[Timeline]:
    return [each for kind in Kind for each in scan.timelines_of(kind)] or scan.timelines


def _last_start(scan: Scan) -> float:
    return max((each.latest for each in _main_timelines(scan)), default=0.0)


def _bitrate_peak(scan: Scan) -> Iterator[Found]:
    if scan.timelines:
        yield "", max((each.peak for each in scan.timelines), key=lambda peak: peak.bits).window


def _cut_off_end(scan: Scan) -> Iterator[Found]:
    if scan.is_cut_off and (end := last_packets(scan)):
        yield "", end


def _early_end(scan: Scan) -> Iterator[Found]:
    if (end := scan.early_end_of_audio) is not None:
        yield "", Window(end, end + MAX_SILENT_END + 0.5)


def _track_starts(scan: Scan) -> Iterator[Found]:
    # A subtitle may last for minutes, but a clip needs only the packet.
    return ((t.stream.label, Window(t.first.shown, t.first.shown)) for t in scan.timelines)


def _tracks(scan: Scan) -> Iterator[Found]:
    return ((each.stream.label, Window(*span)) for each in scan.timelines for span in each.spans)


LOCATORS: dict[Topic, Callable[[Scan], Iterable[Found]]] = {
    Topic.DECODE_ERROR: dated_errors,
    Topic.CAPTIONS: _captions,
    Topic.INTERLACED: _interlacing,
    Topic.TIMESTAMPS: _timestamp_faults,
    Topic.BITRATE: _bitrate_peak,
    Topic.CUT_OFF: _cut_off_end,
    Topic.EARLY_END: _early_end,
    Topic.CHANGE: changes,
    Topic.LONG_PACKET: _long_packets,
    Topic.TRACK_START: _track_starts,
    Topic.TRACK: _tracks,
}


def _rounded(window: Window) -> Window:
    """Return the window in whole milliseconds, one wider at each end, and never before zero."""
    start, end = round(window.start - 0.001, 3), round(window.end + 0.001, 3)
    return Window(max(start, 0.0), max(end, 0.001))
