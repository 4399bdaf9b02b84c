"""This module reads a track's sample tables and its edit list.

The tables stay packed, and only the samples that are asked for are unpacked.
"""

import struct
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple, Self

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.mp4.boxes import Box
from corpus_tasks.media.mp4.pcm_packets import packet_shape

_HEVC_ENTRIES = {b"hvc1", b"hev1", b"dvh1", b"dvhe"}
# Pictures that last longer are slides, such as one for each chapter.
_LONGEST_FRAME_SECONDS = 5
# ffmpeg reads uncompressed sound in packets of up to this many ticks.
_PCM_BLOCK_TICKS = 1024


class Mp4Sample(NamedTuple):
    """One frame of a track, as the sample tables describe it."""

    number: int  # from 0
    offset: int
    size: int
    dts: int
    duration: int
    delay: int  # from being decoded to being shown
    description: int


def entries(body: bytes, at: int, *, width: int = 1, code: str = "I") -> "array[int]":
    """Return the numbers of a table whose count of rows is at offset `at`."""
    numbers = array(code)
    size = int.from_bytes(body[at : at + 4]) * width * numbers.itemsize
    if len(body) < at + 4 + size:
        raise CannotCut("one of the file's sample tables is cut short")
    numbers.frombytes(body[at + 4 : at + 4 + size])
    if sys.byteorder == "little":
        numbers.byteswap()
    return numbers


class RunLengthTable:
    """This table has a value for each sample, stored with how many samples in a row have it."""

    def __init__(self, counts: Sequence[int], values: Sequence[int]) -> None:
        self.firsts = array("q", accumulate(counts, initial=0))
        self.values = values

    @classmethod
    def read(cls, body: bytes, at: int = 4) -> "RunLengthTable":
        return cls(entries(body, at, width=2)[::2], entries(body, at, width=2, code="i")[1::2])

    def row(self, number: int) -> int:
        return bisect_right(self.firsts, number) - 1

    def __getitem__(self, number: int) -> int:
        row = self.row(number)
        return self.values[row] if row < len(self.values) else 0


class SampleTable:
    """A track's sample tables, from which any sample can be looked up by its number."""

    def __init__(self, stbl: Box) -> None:
        sizes = stbl.need(b"stsz").body
        self._fixed_size: int
        self._fixed_size, count = struct.unpack_from(">II", sizes, 4)
        self._sizes = array("I") if self._fixed_size else entries(sizes, 8)
        self._durations = RunLengthTable.read(stbl.need(b"stts").body)
        counts = (b - a for a, b in pairwise(self._durations.firsts))
        self._run_times = array(
            "q", accumulate(map(mul, counts, self._durations.values), initial=0)
        )
        ctts, stss, co64 = stbl.find(b"ctts"), stbl.find(b"stss"), stbl.find(b"co64")
        self._delays = RunLengthTable.read(ctts.body) if ctts else RunLengthTable((), ())
        self._keys = entries(stss.body, 4) if stss else None
        self._chunks = (
            entries(co64.body, 4, code="Q") if co64 else entries(stbl.need(b"stco").body, 4)
        )
        self._groups = entries(stbl.need(b"stsc").body, 4, width=3)
        chunk_counts = (b - a for a, b in pairwise([*self._groups[::3], len(self._chunks) + 1]))
        per_chunk = self._groups[1::3]
        self._chunking = RunLengthTable(list(map(mul, chunk_counts, per_chunk)), per_chunk)
        self.count: int = min(count, self._durations.firsts[-1], max(self._chunking.firsts[-1], 0))

    def dts(self, number: int) -> int:
        row = self._durations.row(number)
        within = number - self._durations.firsts[row]
        return self._run_times[row] + within * self._durations[number]

    def count_decoded_by(self, ticks: float) -> int:
        return bisect_right(range(self.count), ticks, key=self.dts)

    def keys(self) -> Iterable[int]:
        """Return the number of each keyframe."""
        if not self._keys:
            return range(self.count)
        return (number - 1 for number in self._keys if 0 < number <= self.count)

    def key_before(self, number: int) -> int:
        """Return the last keyframe before that sample, or else the first sample."""
        if not self._keys:
            return max(number - 1, 0)
        earlier = bisect_left(self._keys, number + 1)
        return max(min(self._keys[earlier - 1], number) - 1, 0) if earlier else 0

    def samples(self, first: int, stop: int) -> Iterator[Mp4Sample]:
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
            yield Mp4Sample(number, offset, size, *timing, description)
            offset += size


class PcmTable(SampleTable):
    """The tables of uncompressed sound, which list every tick as a sample.

    Here each chunk is divided into blocks instead, and a block counts as one sample.
    """

    def __init__(self, stbl: Box) -> None:
        super().__init__(stbl)
        is_old = self._fixed_size == 1
        stsd = stbl.need(b"stsd").body
        self._packet_ticks, self._packet_size = (
            packet_shape(stsd) if is_old else (1, self._fixed_size)
        )
        self.block_ticks = max(_PCM_BLOCK_TICKS // self._packet_ticks, 1) * self._packet_ticks
        self._ticks = self.count
        per_chunk = [-(-ticks // self.block_ticks) for ticks in self._chunking.values]
        rows = zip(pairwise(self._chunking.firsts), self._chunking.values, per_chunk, strict=True)
        counts = [(b - a) // max(ticks, 1) * blocks for (a, b), ticks, blocks in rows]
        self._blocks = RunLengthTable(counts, per_chunk)
        self.count = bisect_left(range(self._blocks.firsts[-1]), self._ticks, key=self.dts)

    def dts(self, number: int) -> int:
        if number >= self._blocks.firsts[-1]:
            return self._ticks
        row, chunk, skipped = self._place(number)
        start = self._chunking.firsts[row] + chunk * self._chunking.values[row]
        return min(start + skipped, self._ticks)

    def samples(self, first: int, stop: int) -> Iterator[Mp4Sample]:
        for number in range(first, min(stop, self.count)):
            row, chunk, skipped = self._place(number)
            first_chunk, _, description = self._groups[3 * row : 3 * row + 3]
            offset = self._chunks[first_chunk - 1 + chunk] + self._size_of(skipped)
            dts = self.dts(number)
            ticks = self.dts(number + 1) - dts
            yield Mp4Sample(number, offset, self._size_of(ticks), dts, ticks, 0, description)

    def _place(self, number: int) -> tuple[int, int, int]:
        """Return a block's row of `stsc`, its chunk in that row, and the ticks before it there."""
        row = self._blocks.row(number)
        chunk, place = divmod(number - self._blocks.firsts[row], self._blocks.values[row])
        return row, chunk, place * self.block_ticks

    def _size_of(self, ticks: int) -> int:
        return ticks // self._packet_ticks * self._packet_size


def _read_table(stbl: Box, handler: bytes) -> SampleTable:
    has_one_size = any(stbl.need(b"stsz").body[4:8])
    durations = set(RunLengthTable.read(stbl.need(b"stts").body).values)
    if handler == b"soun" and has_one_size and durations == {1}:
        return PcmTable(stbl)
    table = SampleTable(stbl)
    if stbl.need(b"stsz").body[4:8] == (1).to_bytes(4) and table.count > 1:
        raise CannotCut("the file's sample tables do not give the sizes of its samples")
    return table


@dataclass(frozen=True, slots=True)
class Mp4Track:
    """One track's boxes, sample tables and edit list."""

    box: Box
    handler: bytes
    timescale: int
    table: SampleTable
    wait: float  # seconds before it starts
    skip: int  # ticks at its start that are not shown

    @classmethod
    def read(cls, trak: Box, movie_timescale: int) -> Self:
        stbl = trak.need(b"mdia", b"minf", b"stbl")
        if stbl.find(b"saio"):
            raise CannotCut("the file is encrypted")
        wait, skip = _read_edits(trak.find(b"edts", b"elst"))
        handler = trak.need(b"mdia", b"hdlr").body[8:12]
        return cls(
            box=trak,
            handler=handler,
            timescale=timescale_of(trak.need(b"mdia", b"mdhd")),
            table=_read_table(stbl, handler),
            wait=wait / movie_timescale,
            skip=skip,
        )

    @property
    def id(self) -> int:
        tkhd = self.box.need(b"tkhd").body
        return int.from_bytes(tkhd[20:24] if tkhd[0] else tkhd[12:16])

    @property
    def is_video(self) -> bool:
        return self.handler == b"vide"

    @property
    def is_pcm(self) -> bool:
        return isinstance(self.table, PcmTable)

    @property
    def is_hevc(self) -> bool:
        return self.box.need(b"mdia", b"minf", b"stbl", b"stsd").body[12:16] in _HEVC_ENTRIES

    @property
    def is_sparse(self) -> bool:
        """Return whether each sample, such as a subtitle, simply holds until the next one."""
        count = self.table.count
        is_slow = self.table.dts(count) > count * self.timescale * _LONGEST_FRAME_SECONDS
        return is_slow or self.handler not in (b"vide", b"soun")

    def shown(self, sample: Mp4Sample) -> float:
        return (sample.dts + sample.delay - self.skip) / self.timescale + self.wait

    def count_decoded_by(self, seconds: float) -> int:
        return self.table.count_decoded_by((seconds - self.wait) * self.timescale + self.skip)

    def keyframes_back_from(self, number: int) -> Iterator[tuple[int, float]]:
        """Yield the number and time of this keyframe and each earlier one, except sample 0."""
        while number:
            yield number, self.shown(self.sample(number))
            number = self.table.key_before(number)

    def sample(self, number: int) -> Mp4Sample:
        return next(self.table.samples(number, number + 1))


def timescale_of(header: Box) -> int:
    """Return the ticks a second that an `mvhd` or `mdhd` declares."""
    at = 20 if header.body[0] else 12
    if timescale := int.from_bytes(header.body[at : at + 4]):
        return timescale
    raise CannotCut("the file has a time scale of 0")


def _read_edits(elst: Box | None) -> tuple[int, int]:
    if elst is None:
        return 0, 0
    row = struct.Struct(">Qq4x" if elst.body[0] else ">Ii4x")
    edits = list(row.iter_unpack(elst.body[8:][: int.from_bytes(elst.body[4:8]) * row.size]))
    skips = [skip for _, skip in edits if skip >= 0]
    if len(skips) > 1:
        raise CannotCut("the file's edit list has several parts")
    return sum(length for length, skip in edits if skip < 0), sum(skips)
