"""Finds the changes in mid-stream that the two scans show: of format, of streams and of clock."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice

from corpus_tasks.media.scan.logs import Tick
from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.scan.steps import AUDIO_CLOCKS, VIDEO_CLOCKS
from corpus_tasks.model.windows import Window

# A window across a change reaches this many seconds to each side.
_REACH = 0.25
# A track that starts later than this was not there when a tool first looked at the file.
_LATE_SECONDS = 5.0
# Each packet of these holds as many samples, so their spacing tells the sample rate.
_EVENLY_FRAMED = {"aac", "aac_latm", "ac3", "eac3", "mp1", "mp2", "mp3"}
# The nearest two sample rates differ by 9%.
_SAME_SPACING = 0.04


class Change(StrEnum):
    """What changes in mid-stream. These are the labels of the sites."""

    PICTURE = "picture size or format"
    SAMPLE_RATE = "sample rate"
    CHANNELS = "channels"
    SOUND = "sample rate or channels"
    PARAMETER_SETS = "parameter sets"
    PICTURE_PARAMETERS = "picture parameter set"
    AUDIO_HEADER = "audio header"
    FILE_HEADER = "second file header"
    NEW_STREAM = "new stream"
    CLOCK = "clock reset"


def across(second: float) -> Window:
    """Return a window that holds a few frames from each side of this moment."""
    return Window(second - _REACH, second + _REACH)


def changes(scan: Scan) -> Iterator[tuple[str, Window]]:
    yield from ((Change.CLOCK, across(moment)) for moment in scan.reset_moments)
    for timeline in (each for kind in Kind for each in scan.timelines_of(kind)):
        if timeline.first.shown > _LATE_SECONDS:
            yield Change.NEW_STREAM, across(timeline.first.shown)
    for clock, moments in _restarts(scan).items():
        labels = _sound_changes(scan, clock, moments) if clock in AUDIO_CLOCKS else {}
        default = Change.SOUND if clock in AUDIO_CLOCKS else Change.PICTURE
        yield from ((labels.get(moment, default), across(moment)) for moment in moments)


def _restarts(scan: Scan) -> dict[int, list[float]]:
    """Return, by clock, when ffmpeg started a track's filters again for frames of another form."""
    # The last clock of each kind serves all further tracks, and each of them starts it once.
    starts = Counter(
        clocks[min(track, len(clocks) - 1)]
        for kind, clocks in ((Kind.VIDEO, VIDEO_CLOCKS), (Kind.AUDIO, AUDIO_CLOCKS))
        for track in range(sum(each.kind == kind for each in scan.table.streams.values()))
    )
    found: dict[int, list[float]] = defaultdict(list)
    latest: dict[int, float] = {}
    for tick in (event for event in scan.decode_events() if isinstance(event, Tick)):
        starts[tick.clock] -= tick.is_first
        if tick.is_first and starts[tick.clock] < 0 and len(found[tick.clock]) < MAX_SITES:
            # After a jump back, a time names two places. A cutter comes to the earlier first.
            found[tick.clock].append(max(tick.second, latest.get(tick.clock, 0.0)))
        latest[tick.clock] = tick.second
    return found


def _sound_changes(scan: Scan, clock: int, moments: list[float]) -> dict[float, Change]:
    """Return what changed at each moment at which the packets tell."""
    tracks = (each for each in scan.table.streams.values() if each.kind == Kind.AUDIO)
    stream = next(islice(tracks, AUDIO_CLOCKS.index(clock), None), None)
    if not stream or stream.codec not in _EVENLY_FRAMED or clock == AUDIO_CLOCKS[-1]:
        return {}
    sides: dict[tuple[float, bool], list[float]] = defaultdict(list)
    for packet in scan.table.packets():
        for moment in moments if packet.stream == stream.index else ():
            if _REACH < abs(packet.shown - moment) < _REACH + 1:
                sides[moment, packet.shown > moment].append(packet.shown)
    found = {}
    for moment in moments:
        before, after = (_spacing(sides[moment, is_after]) for is_after in (False, True))
        if before and after:
            is_same = abs(after / before - 1) < _SAME_SPACING
            found[moment] = Change.CHANNELS if is_same else Change.SAMPLE_RATE
    return found


def _spacing(times: list[float]) -> float:
    return (max(times) - min(times)) / (len(times) - 1) if len(times) > 1 else 0.0
