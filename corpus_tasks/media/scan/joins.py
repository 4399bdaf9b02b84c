"""Finds where one file was appended to another, from the file's own bytes.

ffmpeg skips the second header of an MP4 file and does not say where it was. It may give up at the
second link of an Ogg chain, or pass it in silence.
"""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.scan.changes import Change, across
from corpus_tasks.media.scan.packets import Kind
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.sequential.ogg_links import Link
from corpus_tasks.model.windows import Window
from media_common.mp4_boxes import walk

_SECOND_MOOV = re.compile("Found duplicated MOOV")


class Joins(NamedTuple):
    """A window across each join, and the file's length where the joins tell it."""

    changes: list[tuple[str, Window]]
    seconds: float = 0.0


def joins_in(file: Path, scan: Scan) -> Joins:
    with file.open("rb") as stream:
        reader = FileReader(stream)
        if scan.table.container == "ogg":
            *starts, end = [*_ends_of_links(reader)] or [0.0]
            changes = [(str(Change.NEW_STREAM), across(start)) for start in starts]
            return Joins(changes, round(end, 3) if starts else 0.0)
        moments = _later_headers(reader, scan) if scan.says(_SECOND_MOOV) else ()
        return Joins([(Change.FILE_HEADER, across(moment)) for moment in moments])


def _ends_of_links(reader: FileReader) -> Iterator[float]:
    """Yield the time at which each link ends, as far as the Ogg splicer can read them."""
    offset, seconds, rate = 0, 0.0, 0
    with suppress(CannotCut):
        while offset < reader.size:
            link = Link(reader, offset)
            rate = rate or link.codec.rate
            offset, seconds, _ = deque(link.cut_points(seconds, rate), maxlen=1)[0]
            yield seconds


def _later_headers(reader: FileReader, scan: Scan) -> Iterator[float]:
    """Yield the time of the first packet after each `moov` box but the first."""
    boxes = walk(partial(reader.read, count=16), reader.size)
    offsets = deque(islice((box.start for box in boxes if box.kind == b"moov"), 1, MAX_SITES))
    main = next((each.stream.index for kind in Kind for each in scan.timelines_of(kind)), None)
    for packet in scan.table.packets():
        while offsets and packet.stream == main and (packet.position or 0) > offsets[0]:
            offsets.popleft()
            yield packet.shown
