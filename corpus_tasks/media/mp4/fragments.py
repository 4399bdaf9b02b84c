"""This module divides a fragmented file into init segments and fragments, and finds their times.

Times are read as ffmpeg reads them, by the first `moov` that describes a track. Where a track's
clock is set back, as between two recordings, time carries on, so that each time has one place.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.mp4.boxes import Box, read_box
from corpus_tasks.media.mp4.sample_tables import Mp4Track, timescale_of
from corpus_tasks.media.mp4.track_runs import SampleDefaults, TrackRun, read_runs
from media_common.mp4_boxes import BoxLocation, find_all, walk

_OPEN_INIT = (b"ftyp", b"moov")
_OPEN_FRAGMENT = (b"styp", b"sidx", b"ssix", b"emsg", b"prft", b"moof")
# This is days of ordinary fragments, and about 200 MB of memory.
_MOST_BOXES = 400_000
# A smaller step back is a fault in a few frames, and no new start of the clock.
_RESET_SECONDS = 1.0


class Shortened(NamedTuple):
    """What a clip holds of a fragment whose end is cut off."""

    moof: bytes
    data: list[range]  # the content of its `mdat`, as offsets in the source
    lost_ticks: dict[int, int]  # by track ID


@dataclass(eq=False, slots=True)
class FilePart:
    """An init segment or a fragment, with the boxes that lead up to it and follow it."""

    is_init: bool
    boxes: list[BoxLocation] = field(default_factory=list)
    header: BoxLocation | None = None  # its `moov` or `moof`
    runs: dict[int, TrackRun] = field(default_factory=dict)  # by track ID
    shortened: Shortened | None = None

    @property
    def span(self) -> range:
        return range(self.boxes[0].start, self.boxes[-1].end)


class FragmentedFile:
    """A fragmented file's parts in their order, and the parts that hold each track."""

    def __init__(self, file: FileReader) -> None:
        self.file = file
        self.parts = list(_parts(file))
        self.tracks: dict[int, Mp4Track] = {}
        self.holding: dict[int, list[FilePart]] = defaultdict(list)
        self.defaults: dict[int, SampleDefaults] = {}
        if not (self.parts[0].is_init and self.parts[0].header):
            raise CannotCut("the file has no moov box before its first fragment")
        for part in self.parts:
            self._read(part)
        if not self.holding:
            raise CannotCut("the file has no samples")
        for number in self.holding:
            _set_times(self.tracks[number], self.runs(number))
        self.lead = min(self.holding, key=self._rank)
        self.origin = min(max(self.runs(n)[0].start, self.tracks[n].wait) for n in self.holding)

    def runs(self, track: int) -> list[TrackRun]:
        return [part.runs[track] for part in self.holding[track]]

    def is_continuous(self, track: int) -> bool:
        return self.tracks[track].handler in (b"vide", b"soun")

    def _rank(self, track: int) -> tuple[bool, bool, int]:
        is_video = self.tracks[track].is_video
        return not self.is_continuous(track), not is_video, -len(self.holding[track])

    def _read(self, part: FilePart) -> None:
        if part.header is None:
            return
        data = read_box(self.file, part.header)
        if part.is_init:
            self._read_moov(part, data)
        else:
            part.runs = read_runs(data, part.header.start, self.defaults)
        for number in part.runs:
            self.holding[number].append(part)

    def _read_moov(self, part: FilePart, data: bytes) -> None:
        moov = Box.parse(b"moov", data[find_all(data, b"moov")[0].body :])
        rows = (
            struct.unpack_from(">4xI4xIII", data, trex.body)
            for trex in find_all(data, b"moov", b"mvex", b"trex")
        )
        defaults = {number: SampleDefaults(*values) for number, *values in rows}
        for trak in (box for box in moov.children if box.kind == b"trak"):
            track = Mp4Track.read(trak, timescale_of(moov.need(b"mvhd")))
            self.tracks.setdefault(track.id, track)
            self.defaults.setdefault(track.id, defaults.get(track.id, SampleDefaults()))
            if (count := track.table.count) and part is self.parts[0]:
                if track.sample(count - 1).offset >= part.span.stop:
                    raise CannotCut("the file's moov box lists samples among its fragments")
                part.runs[track.id] = TrackRun(0, track.table.dts(count), track.sample(0).delay)


def _parts(file: FileReader) -> Iterator[FilePart]:
    part = FilePart(is_init=True)
    for count, box in enumerate(walk(partial(file.read, count=16), file.size)):
        if count == _MOST_BOXES:
            raise CannotCut(f"the file has more than {_MOST_BOXES} boxes")
        if box.end <= file.size and box.kind in _OPEN_INIT + _OPEN_FRAGMENT:
            is_init = box.kind in _OPEN_INIT
            if part.header or (part.boxes and is_init != part.is_init):
                yield part
                part = FilePart(is_init)
            if box.kind in (b"moov", b"moof"):
                part.header = box
        part.boxes.append(box)
    yield part


def _set_times(track: Mp4Track, runs: Sequence[TrackRun]) -> None:
    following, carried, reset = 0, 0, _RESET_SECONDS * track.timescale
    for at, run in enumerate(runs):
        run.dts = following if run.stated_dts is None else run.stated_dts
        run.restarts = not at
        if run.dts < following - reset:
            if at > 1 and run.dts >= runs[at - 2].dts + runs[at - 2].ticks:
                # Only the run before had a wild time. It belongs after the one before that.
                wild, start = runs[at - 1], runs[at - 2].end
                wild.start, wild.end = start, start + wild.ticks / track.timescale
            else:
                run.restarts, carried = True, carried + following - run.dts
        shown = (run.dts + carried + run.delay - track.skip) / track.timescale + track.wait
        run.start = max(shown, runs[at - 1].start) if at else shown
        run.end = run.start + run.ticks / track.timescale
        following = run.dts + run.ticks
