"""This module reads a file by offset, so that a splicer holds little of it in memory."""

import os
from collections.abc import Iterator
from typing import BinaryIO

_CHUNK = 1 << 20


class FileReader:
    """An open file that is read by offset."""

    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = file.fileno()
        self.size = os.fstat(self._descriptor).st_size

    def read(self, start: int, count: int) -> bytes:
        return os.pread(self._descriptor, count, start) if start < self.size else b""

    def between(self, start: int, stop: int) -> Iterator[bytes]:
        """Yield the bytes from `start` to `stop` in chunks, as far as the file has them."""
        for offset in range(start, min(stop, self.size), _CHUNK):
            yield self.read(offset, min(_CHUNK, stop - offset))
