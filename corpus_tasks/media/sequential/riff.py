"""This module reads the chunks of a RIFF file, which WAV and AVI files are."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.fields import Field

_NAME = re.compile(rb"[ -~]{4}")


class Chunk(NamedTuple):
    """A chunk is a name, a size, and that many bytes, padded to an even number."""

    offset: int
    name: bytes
    size: int

    @property
    def start(self) -> int:
        return self.offset + 8

    @property
    def stop(self) -> int:
        return self.start + self.size + self.size % 2

    def field(self, at: int, size: int = 4) -> Field:
        """Return the place in the file of a number in the chunk's data. Its size is at -4."""
        return Field(self.start + at, size, "little")


def parse_chunk(reader: FileReader, offset: int) -> Chunk | None:
    header = reader.read(offset, 8)
    if len(header) < 8 or not _NAME.match(header):
        return None
    return Chunk(offset, header[:4], int.from_bytes(header[4:], "little"))


def chunks(reader: FileReader, start: int, stop: int) -> Iterator[Chunk]:
    """Yield the chunks that follow each other from `start`, up to `stop` or the first damage."""
    while start < stop and (chunk := parse_chunk(reader, start)):
        yield chunk
        start = chunk.stop


def packed_chunk(name: bytes, data: bytes) -> bytes:
    return name + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2)
