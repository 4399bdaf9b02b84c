"""A track: its samples, and how its edit list places them in the film's time."""

import struct
from dataclasses import dataclass
from typing import Self

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.mp4.boxes import Box
from corpus_tasks.media.mp4.samples import Sample, SampleTable

_HEVC_ENTRIES = {b"hvc1", b"hev1", b"dvh1", b"dvhe"}
# Pictures that last longer are slides, such as one for each chapter.
_LONGEST_FRAME_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Track:
    box: Box
    handler: bytes
    timescale: int
    table: SampleTable
    wait: float  # seconds before it starts
    skip: int  # ticks at its start that are not shown

    @classmethod
    def read(cls, trak: Box, film_timescale: int) -> Self:
        stbl = trak.need(b"mdia", b"minf", b"stbl")
        if stbl.find(b"saio"):
            raise CannotCut("it is encrypted")
        wait, skip = _read_edits(trak.find(b"edts", b"elst"))
        return cls(
            box=trak,
            handler=trak.need(b"mdia", b"hdlr").body[8:12],
            timescale=timescale_of(trak.need(b"mdia", b"mdhd")),
            table=SampleTable(stbl),
            wait=wait / film_timescale,
            skip=skip,
        )

    @property
    def is_video(self) -> bool:
        return self.handler == b"vide"

    @property
    def is_hevc(self) -> bool:
        return self.box.need(b"mdia", b"minf", b"stbl", b"stsd").body[12:16] in _HEVC_ENTRIES

    @property
    def is_sparse(self) -> bool:
        """Whether a sample, such as a subtitle or a timecode, simply holds until the next one."""
        count = self.table.count
        is_slow = self.table.dts(count) > count * self.timescale * _LONGEST_FRAME_SECONDS
        return is_slow or self.handler not in (b"vide", b"soun")

    def shown(self, sample: Sample) -> float:
        return (sample.dts + sample.delay - self.skip) / self.timescale + self.wait

    def decoded_by(self, seconds: float) -> int:
        return self.table.decoded_by((seconds - self.wait) * self.timescale + self.skip)

    def sample(self, number: int) -> Sample:
        return next(self.table.samples(number, number + 1))


def timescale_of(header: Box) -> int:
    """From `mvhd` or `mdhd`."""
    at = 20 if header.body[0] else 12
    if timescale := int.from_bytes(header.body[at : at + 4]):
        return timescale
    raise CannotCut("it has a time scale of 0")


def _read_edits(elst: Box | None) -> tuple[int, int]:
    if elst is None:
        return 0, 0
    row = struct.Struct(">Qq4x" if elst.body[0] else ">Ii4x")
    edits = list(row.iter_unpack(elst.body[8:][: int.from_bytes(elst.body[4:8]) * row.size]))
    skips = [skip for _, skip in edits if skip >= 0]
    if len(skips) > 1:
        raise CannotCut("its edit list has several parts")
    return sum(length for length, skip in edits if skip < 0), sum(skips)
