"""This module reads a FLAC file's STREAMINFO and seek table, and makes them fit a clip."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.fields import Field, fitted
from corpus_tasks.media.sequential.id3 import leading_tags_end

STREAM_INFO_SIZE = 34
_STREAM_INFO, _SEEK_TABLE = 0, 3
_SMALLEST_FRAME, _FORMAT, _MD5 = Field(4, 3), Field(10, 8), Field(18, 16)
_MOST_SAMPLES = (1 << 36) - 1
_SEEK_POINT = struct.Struct(">QQH")
_MOST_OFFSET = _PLACEHOLDER = (1 << 64) - 1


class Blocks(NamedTuple):
    """The blocks are the places of the metadata that a cut makes untrue, and the end of it all."""

    stream_info: range
    seek_table: range
    end: int


class SeekPoint(NamedTuple):
    """A seek point names a frame by its first sample, and by its offset from the first frame."""

    sample: int
    offset: int
    samples: int


class StreamInfo:
    """The STREAMINFO block describes the whole stream."""

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self.rate = _FORMAT.get(data) >> 44
        self.depth = (_FORMAT.get(data) >> 36 & 31) + 1

    def fit(self, held: int, kept: int) -> None:
        """Claim the samples that are kept. The sound's MD5 sum becomes unknown."""
        if claimed := _FORMAT.get(self.data) & _MOST_SAMPLES:
            samples = min(max(int(fitted(claimed, held, kept)), 1), _MOST_SAMPLES)
            _FORMAT.put(self.data, _FORMAT.get(self.data) - claimed + samples)
        _MD5.put(self.data, 0)

    def allow_shorter_frames(self, by: int) -> None:
        _SMALLEST_FRAME.put(self.data, max(_SMALLEST_FRAME.get(self.data) - by, 0))


def read_blocks(reader: FileReader) -> Blocks:
    at = leading_tags_end(reader)
    if reader.read(at, 4) != b"fLaC":
        raise CannotCut("the file does not begin as FLAC does")
    found: dict[int, range] = {}
    at, is_last = at + 4, False
    while not is_last:
        header = reader.read(at, 4)
        block = range(at + 4, at + 4 + int.from_bytes(header[1:]))
        if block.stop >= reader.size:
            raise CannotCut("the FLAC metadata has no end")
        found.setdefault(header[0] & 0x7F, block)
        at, is_last = block.stop, header[0] > 0x7F
    if len(found.get(_STREAM_INFO, ())) < STREAM_INFO_SIZE:
        raise CannotCut("the file has no STREAMINFO")
    table = found.get(_SEEK_TABLE, range(0))
    return Blocks(found[_STREAM_INFO], table[: len(table) - len(table) % _SEEK_POINT.size], at)


def parse_seek_table(data: bytes) -> dict[int, SeekPoint]:
    """Return the seek points by their samples."""
    return {point[0]: SeekPoint(*point) for point in _SEEK_POINT.iter_unpack(data)}


def seek_table(points: Iterable[SeekPoint], size: int) -> bytes:
    """Return a table of `size` bytes, in which placeholders follow the points."""
    table = b"".join(
        _SEEK_POINT.pack(sample, offset & _MOST_OFFSET, samples)
        for sample, offset, samples in points
    )
    return (table + _SEEK_POINT.pack(_PLACEHOLDER, 0, 0) * (size // _SEEK_POINT.size))[:size]
