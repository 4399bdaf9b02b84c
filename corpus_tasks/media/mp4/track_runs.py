"""This module reads what a `moof` box holds of each track (ISO/IEC 14496-12, 8.8)."""

import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, repeat
from operator import add
from typing import NamedTuple

from corpus_tasks.media.mp4.boxes import BoxLocation, find_all, time_field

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


def read_runs(
    moof: bytes, offset: int, defaults: Mapping[int, SampleDefaults]
) -> dict[int, TrackRun]:
    """Return the runs of the box at `offset`, by track ID. Damaged ones are left out."""
    runs: dict[int, TrackRun] = {}
    for number, traf in enumerate(find_all(moof, b"moof", b"traf")):
        with suppress(struct.error, IndexError):
            for track, run in _runs_of(moof, traf, defaults, offset, is_first=not number):
                if (first := runs.setdefault(track, run)) is not run:
                    first.shown_ticks = max(first.shown_ticks, first.ticks + run.shown_ticks)
                    first.ticks += run.ticks
                    first.has_key |= run.has_key
    return runs


def _runs_of(
    moof: bytes,
    traf: BoxLocation,
    defaults: Mapping[int, SampleDefaults],
    offset: int,
    *,
    is_first: bool,
) -> Iterator[tuple[int, TrackRun]]:
    tfhd = find_all(moof, b"tfhd", inside=traf)[0]
    flags, track = struct.unpack_from(">II", moof, tfhd.body)
    if track not in defaults:
        return
    stated, _ = _optional_fields(moof, tfhd.body + 8, flags, _TFHD_FIELDS)
    own = SampleDefaults(*map(stated.get, (0x8, 0x10, 0x20), defaults[track]))
    base = stated.get(HAS_BASE_OFFSET, offset if is_first or flags & _BASE_IS_MOOF else None)
    times = (moof[time_field(moof, tfdt)] for tfdt in find_all(moof, b"tfdt", inside=traf))
    dts = next(map(int.from_bytes, times), None)
    for trun in find_all(moof, b"trun", inside=traf):
        if run := _read_trun(moof[trun.body : trun.end], own, dts, base):
            yield track, run


def _read_trun(
    body: bytes, defaults: SampleDefaults, dts: int | None, base: int | None
) -> TrackRun | None:
    flags, count = struct.unpack_from(">II", body)
    if not count:
        return None
    stated, at = _optional_fields(body, 8, flags, _TRUN_FIELDS)
    names = [name for name in _COLUMNS if flags & name]
    numbers = struct.unpack_from(f">{count * len(names)}i", body, at)
    columns = {name: numbers[place :: len(names)] for place, name in enumerate(names)}
    sample_flags = list(columns.get(_FLAGS, [defaults.flags] * min(count, 2)))
    sample_flags[0] = stated.get(_FIRST_FLAGS, sample_flags[0])
    size = columns.get(_SIZE, [defaults.size])[0]
    start = (base or 0) + stated.get(_DATA_OFFSET, 0)
    ends = accumulate(columns.get(_DURATION, repeat(defaults.duration)))
    return TrackRun(
        stated_dts=dts,
        ticks=max(sum(columns.get(_DURATION, [count * defaults.duration])), 0),
        delay=columns.get(_DELAY, [0])[0],
        shown_ticks=max(map(add, ends, columns.get(_DELAY, ())), default=0),
        starts_on_key=not sample_flags[0] & _NOT_KEY,
        has_key=any(not found & _NOT_KEY for found in sample_flags),
        first_sample=range(0) if base is None else range(start, start + size),
    )


def _optional_fields(
    data: bytes, at: int, flags: int, formats: Mapping[int, str]
) -> tuple[dict[int, int], int]:
    """Return the fields that `flags` announce, each by its flag, and the offset after them."""
    present = [flag for flag in formats if flags & flag]
    layout = struct.Struct(">" + "".join(formats[flag] for flag in present))
    return dict(zip(present, layout.unpack_from(data, at), strict=True)), at + layout.size
