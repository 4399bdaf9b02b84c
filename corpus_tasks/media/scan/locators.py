"""Finds the times of a file's findings. A locator is a function and a line in `LOCATORS`.

Windows are tight: whoever cuts adds margins, and the lead-in from a keyframe.
"""

from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.dating import dated_errors, last_packets
from corpus_tasks.media.scan.logs import Tick
from corpus_tasks.media.scan.scan import MAX_SILENT_END, Scan
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.scan.steps import Mark
from corpus_tasks.model.windows import Site, Topic, Window

Found = tuple[str, Window]  # a label, and where


def locate(
    raw: RawOutput, topics: Container[Topic] = tuple(Topic), *, trusts_idet: bool = False
) -> list[Site]:
    """Return the sites that the packet scan and any decode show, by topic and then by time."""
    scan = Scan(raw, trusts_idet)
    sites, counts = [], Counter[tuple[Topic, str]]()
    for topic, locator in LOCATORS.items():
        found = locator(scan) if topic in topics else ()
        for window, label in sorted({(_rounded(window), label) for label, window in found}):
            counts[topic, label] += 1
            if counts[topic, label] <= MAX_SITES:
                sites.append(Site(topic, window, label))
    return sites


def scanned_seconds(raw: RawOutput) -> float:
    """Return the file's length by its packets, whatever its header claims."""
    scan = Scan(raw)
    ends = [timeline.end for timeline in scan.timelines]
    if scan.table.container == "mpegts":  # Its splicer keeps counting after a clock reset.
        ends += [timeline.last.shown + timeline.set_back for timeline in scan.timelines]
    return round(max([0.0, *ends]), 3)


def decoded_seconds(raw: RawOutput) -> float:
    """Return the time in the file that the decode has reached."""
    ticks = (event for event in Scan(raw).decode_events() if isinstance(event, Tick))
    return next((last.second for last in deque(ticks, maxlen=1)), 0.0)


def _captions(scan: Scan) -> Iterator[Found]:
    return (("", span) for span in scan.frames.marked[Mark.CAPTIONS])


def _interlacing(scan: Scan) -> Iterator[Found]:
    yield from (("flagged", span) for span in scan.frames.marked[Mark.INTERLACED])
    yield from (("measured", span) for span in scan.frames.combing.spans)


def _timestamp_faults(scan: Scan) -> Iterator[Found]:
    return ((each.stream.label, fault) for each in scan.timelines for fault in each.faults)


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


LOCATORS: dict[Topic, Callable[[Scan], Iterable[Found]]] = {
    Topic.DECODE_ERROR: dated_errors,
    Topic.CAPTIONS: _captions,
    Topic.INTERLACED: _interlacing,
    Topic.TIMESTAMPS: _timestamp_faults,
    Topic.BITRATE: _bitrate_peak,
    Topic.CUT_OFF: _cut_off_end,
    Topic.EARLY_END: _early_end,
    Topic.TRACK_START: _track_starts,
}


def _rounded(window: Window) -> Window:
    """Return the window in whole milliseconds, one wider at each end, and never before zero."""
    start, end = round(window.start - 0.001, 3), round(window.end + 0.001, 3)
    return Window(max(start, 0.0), max(end, 0.001))
