"""A track's sample tables. They stay packed, and only the samples asked for are unpacked."""

import struct
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.mp4.boxes import Box


class Sample(NamedTuple):
    number: int  # from 0
    offset: int
    size: int
    dts: int
    duration: int
    delay: int  # from being decoded to being shown
    description: int


def entries(body: bytes, at: int, *, width: int = 1, code: str = "I") -> "array[int]":
    """The numbers of a table whose count of rows is at `at`."""
    numbers = array(code)
    size = int.from_bytes(body[at : at + 4]) * width * numbers.itemsize
    if len(body) < at + 4 + size:
        raise CannotCut("one of its sample tables is cut short")
    numbers.frombytes(body[at + 4 : at + 4 + size])
    if sys.byteorder == "little":
        numbers.byteswap()
    return numbers


class Runs:
    """A value for each sample, stored as how many samples in a row have it."""

    def __init__(self, counts: Sequence[int], values: Sequence[int]) -> None:
        self.firsts = array("q", accumulate(counts, initial=0))
        self.values = values

    @classmethod
    def read(cls, body: bytes, at: int = 4) -> "Runs":
        return cls(entries(body, at, width=2)[::2], entries(body, at, width=2, code="i")[1::2])

    def row(self, number: int) -> int:
        return bisect_right(self.firsts, number) - 1

    def __getitem__(self, number: int) -> int:
        row = self.row(number)
        return self.values[row] if row < len(self.values) else 0


class SampleTable:
    def __init__(self, stbl: Box) -> None:
        sizes = stbl.need(b"stsz").body
        self._fixed_size, count = struct.unpack_from(">II", sizes, 4)
        self._sizes = array("I") if self._fixed_size else entries(sizes, 8)
        self._durations = Runs.read(stbl.need(b"stts").body)
        counts = (b - a for a, b in pairwise(self._durations.firsts))
        self._run_times = array(
            "q", accumulate(map(mul, counts, self._durations.values), initial=0)
        )
        ctts, stss, co64 = stbl.find(b"ctts"), stbl.find(b"stss"), stbl.find(b"co64")
        self._delays = Runs.read(ctts.body) if ctts else Runs((), ())
        self._keys = entries(stss.body, 4) if stss else None
        self._chunks = (
            entries(co64.body, 4, code="Q") if co64 else entries(stbl.need(b"stco").body, 4)
        )
        self._groups = entries(stbl.need(b"stsc").body, 4, width=3)
        chunk_counts = (b - a for a, b in pairwise([*self._groups[::3], len(self._chunks) + 1]))
        per_chunk = self._groups[1::3]
        self._chunking = Runs(list(map(mul, chunk_counts, per_chunk)), per_chunk)
        self.count: int = min(count, self._durations.firsts[-1], max(self._chunking.firsts[-1], 0))
        if self._fixed_size == 1 and self.count > 1:
            raise CannotCut("its sound is uncompressed, in QuickTime's old layout")

    def dts(self, number: int) -> int:
        row = self._durations.row(number)
        within = number - self._durations.firsts[row]
        return self._run_times[row] + within * self._durations[number]

    def decoded_by(self, ticks: float) -> int:
        """How many samples are decoded by that time."""
        return bisect_right(range(self.count), ticks, key=self.dts)

    def key_before(self, number: int) -> int:
        """The last keyframe before that sample, or else the first sample."""
        if not self._keys:
            return max(number - 1, 0)
        earlier = bisect_left(self._keys, number + 1)
        return max(min(self._keys[earlier - 1], number) - 1, 0) if earlier else 0

    def samples(self, first: int, stop: int) -> Iterator[Sample]:
        offset = -1
        for number in range(first, min(stop, self.count)):
            row = self._chunking.row(number)
            first_chunk, per_chunk, description = self._groups[3 * row : 3 * row + 3]
            chunk, place = divmod(number - self._chunking.firsts[row], per_chunk)
            if place == 0 or offset < 0:
                before = place * self._fixed_size + sum(self._sizes[number - place : number])
                offset = self._chunks[first_chunk - 1 + chunk] + before
            size = self._fixed_size or self._sizes[number]
            timing = self.dts(number), self._durations[number], self._delays[number]
            yield Sample(number, offset, size, *timing, description)
            offset += size
