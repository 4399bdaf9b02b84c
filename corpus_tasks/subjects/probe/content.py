"""Checks a file's packets and frames.

No check is relative to the file's length, so that a clean clip of a clean file is clean too.
"""

import re
from collections.abc import Iterator

from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.steps import Mark
from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.probe.header import Header

_MARKS = {
    Mark.CAPTIONS: Detection.CAPTIONS,
    Mark.INTERLACED: Detection.INTERLACED_FLAG,
    Mark.HDR10_PLUS: Detection.HDR10_PLUS,
}
_TRANSFERS = {"smpte2084": Detection.HDR10, "arib-std-b67": Detection.HLG}
_TIMESTAMP_FAULTS = {Kind.VIDEO: Detection.VIDEO_TIMESTAMPS, Kind.AUDIO: Detection.AUDIO_TIMESTAMPS}
_TEN_BITS = re.compile(r"10[lb]e$")
# By their standard, these need a timestamp only every 0.7 seconds.
_SPARSELY_STAMPED = {"mpeg", "mpegts"}


def content_findings(header: Header, scan: Scan, max_bitrate: int) -> Iterator[str]:
    yield from (detection for mark, detection in _MARKS.items() if scan.frames.marked[mark])
    yield from _dynamic_range(header, scan)
    yield from _timing(scan)
    if scan.frames.combing.is_mostly_combed:
        yield Detection.INTERLACED_FRAMES
    elif scan.frames.combing.spans:
        yield Detection.PARTLY_INTERLACED
    if any(timeline.peak.bits > max_bitrate for timeline in scan.timelines):
        yield Detection.BITRATE_PEAK
    if scan.is_cut_off:
        yield Detection.TRUNCATED


def timestamp_errors(scan: Scan) -> Iterator[str]:
    """Return an error for each kind of track whose timestamps are out of order.

    The words are those of ffmpeg's muxers, which refuse such packets, so both get the same class.
    """
    return (f"[{kind}] non monotonically increasing dts" for kind in _out_of_order(scan))


def _out_of_order(scan: Scan) -> list[Kind]:
    return [kind for kind in Kind if any(each.faults for each in scan.timelines_of(kind))]


def _dynamic_range(header: Header, scan: Scan) -> Iterator[str]:
    marked = scan.frames.marked
    for track in header.of("video"):
        is_dolby = "DOVI configuration record" in track.side_data or marked[Mark.DOLBY_VISION]
        if is_dolby:
            yield Detection.DOLBY_VISION
        if track.transfer in _TRANSFERS:
            yield _TRANSFERS[track.transfer]
        elif not track.transfer and marked[Mark.MASTERING_DISPLAY]:
            yield Detection.HDR10
        elif _TEN_BITS.search(track.pixel_format) and not is_dolby:
            yield Detection.SDR_10_BIT


def _timing(scan: Scan) -> Iterator[str]:
    yield from (_TIMESTAMP_FAULTS[kind] for kind in _out_of_order(scan))
    videos = scan.timelines_of(Kind.VIDEO)
    if scan.table.container not in _SPARSELY_STAMPED and any(each.lacks_pts for each in videos):
        yield Detection.MISSING_TIMESTAMPS
    if scan.early_end_of_audio is not None:
        yield Detection.SHORT_AUDIO
