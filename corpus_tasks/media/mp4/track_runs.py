"""This module reads what a `moof` box holds of each track (ISO/IEC 14496-12, 8.8)."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, repeat
from operator import add
from typing import NamedTuple

from corpus_tasks.media.mp4.boxes import time_field
from media_common.mp4_boxes import BoxLocation, find_all

# These flags of `tfhd` and `trun` each announce a field. The fields are stored in this order.
HAS_BASE_OFFSET = 0x1
_TFHD_FIELDS = {HAS_BASE_OFFSET: "Q", 0x2: "I", 0x8: "I", 0x10: "I", 0x20: "I"}
_DATA_OFFSET, _FIRST_FLAGS = 0x1, 0x4
_TRUN_FIELDS = {_DATA_OFFSET: "i", _FIRST_FLAGS: "I"}
_COLUMNS = _DURATION, _SIZE, _FLAGS, _DELAY = 0x100, 0x200, 0x400, 0x800
_BASE_IS_MOOF = 0x20000
# A sample with one of these flags is no sync sample, or depends on others.
_NOT_KEY = 0x01010000


class SampleDefaults(NamedTuple):
    """The values for samples that state none of their own."""

    duration: int = 0
    size: int = 0
    flags: int = 0


@dataclass(slots=True)
class TrackRun:
    """The samples that one fragment holds of one track."""

    stated_dts: int | None  # None if it simply follows the track's run before
    ticks: int
    delay: int  # of its first sample, from being decoded to being shown
    shown_ticks: int = 0  # from its first sample being decoded to its last one being over
    starts_on_key: bool = True
    has_key: bool = True
    first_sample: range = range(0)  # empty if its place is not known
    # The rest is known once the runs before it are.
    dts: int = 0
    restarts: bool = False  # The track's clock starts here, or is set back.
    start: float = 0  # in seconds of the movie's time, which is never set back
    end: float = 0


@dataclass(frozen=True, slots=True)
class Trun:
    """A `trun` box, with what its track fragment says of it."""

    track: int
    body: bytes
    defaults: SampleDefaults
    dts: int | None
    base: int | None  # the offset from which its data is placed, if that is known

    @property
    def count(self) -> int:
        return int.from_bytes(self.body[4:8])

    @property
    def data_offset(self) -> int | None:
        return self._stated()[0].get(_DATA_OFFSET)

    def sizes(self) -> Iterable[int]:
        return self._column(_SIZE, self.defaults.size)

    def durations(self) -> Iterable[int]:
        return self._column(_DURATION, self.defaults.duration)

    def shown(self) -> Iterator[int]:
        """Return the ticks from its first sample being decoded to each sample being shown."""
        return map(add, accumulate(self.durations(), initial=0), self._column(_DELAY, 0))

    def first(self, count: int, data_offset: int) -> "Trun":
        """Return this box with its first samples only, and their data at another offset."""
        rows = self._stated()[1]
        head = self.body[:4] + struct.pack(">Ii", count, data_offset) + self.body[12:rows]
        return replace(self, body=head + self.body[rows:][: 4 * count * len(self._names)])

    def run(self) -> TrackRun:
        columns, defaults, (stated, _) = self._columns(), self.defaults, self._stated()
        flags = list(columns.get(_FLAGS, [defaults.flags] * min(self.count, 2)))
        flags[0] = stated.get(_FIRST_FLAGS, flags[0])
        start = (self.base or 0) + stated.get(_DATA_OFFSET, 0)
        size = columns.get(_SIZE, [defaults.size])[0]
        ends = accumulate(columns.get(_DURATION, repeat(defaults.duration)))
        return TrackRun(
            stated_dts=self.dts,
            ticks=max(sum(columns.get(_DURATION, [self.count * defaults.duration])), 0),
            delay=columns.get(_DELAY, [0])[0],
            shown_ticks=max(map(add, ends, columns.get(_DELAY, ())), default=0),
            starts_on_key=not flags[0] & _NOT_KEY,
            has_key=any(not found & _NOT_KEY for found in flags),
            first_sample=range(0) if self.base is None else range(start, start + size),
        )

    @property
    def _names(self) -> list[int]:
        return [name for name in _COLUMNS if int.from_bytes(self.body[:4]) & name]

    def _stated(self) -> tuple[dict[int, int], int]:
        return _optional_fields(self.body, 8, int.from_bytes(self.body[:4]), _TRUN_FIELDS)

    def _columns(self) -> dict[int, tuple[int, ...]]:
        names = self._names
        numbers = struct.unpack_from(f">{self.count * len(names)}i", self.body, self._stated()[1])
        return {name: numbers[place :: len(names)] for place, name in enumerate(names)}

    def _column(self, name: int, default: int) -> Iterable[int]:
        return self._columns().get(name, repeat(default, self.count))


def read_runs(
    moof: bytes, offset: int, defaults: Mapping[int, SampleDefaults]
) -> dict[int, TrackRun]:
    """Return the runs of the box at `offset`, by track ID. Damaged ones are left out."""
    runs: dict[int, TrackRun] = {}
    for number, traf in enumerate(find_all(moof, b"moof", b"traf")):
        with suppress(struct.error, IndexError):
            for trun in truns_in(moof, traf, defaults, offset, is_first=not number):
                run = trun.run()
                if (first := runs.setdefault(trun.track, run)) is not run:
                    first.shown_ticks = max(first.shown_ticks, first.ticks + run.shown_ticks)
                    first.ticks += run.ticks
                    first.has_key |= run.has_key
    return runs


def truns_in(
    moof: bytes,
    traf: BoxLocation,
    defaults: Mapping[int, SampleDefaults],
    offset: int,
    *,
    is_first: bool,
) -> Iterator[Trun]:
    """Yield a track fragment's `trun` boxes that have samples."""
    tfhd = find_all(moof, b"tfhd", inside=traf)[0]
    flags, track = struct.unpack_from(">II", moof, tfhd.body)
    if track not in defaults:
        return
    stated, _ = _optional_fields(moof, tfhd.body + 8, flags, _TFHD_FIELDS)
    own = SampleDefaults(*map(stated.get, (0x8, 0x10, 0x20), defaults[track]))
    base = stated.get(HAS_BASE_OFFSET, offset if is_first or flags & _BASE_IS_MOOF else None)
    times = (moof[time_field(moof, tfdt)] for tfdt in find_all(moof, b"tfdt", inside=traf))
    dts = next(map(int.from_bytes, times), None)
    for box in find_all(moof, b"trun", inside=traf):
        if (trun := Trun(track, moof[box.body : box.end], own, dts, base)).count:
            yield trun


def _optional_fields(
    data: bytes, at: int, flags: int, formats: Mapping[int, str]
) -> tuple[dict[int, int], int]:
    """Return the fields that `flags` announce, each by its flag, and the offset after them."""
    present = [flag for flag in formats if flags & flag]
    layout = struct.Struct(">" + "".join(formats[flag] for flag in present))
    return dict(zip(present, layout.unpack_from(data, at), strict=True)), at + layout.size
