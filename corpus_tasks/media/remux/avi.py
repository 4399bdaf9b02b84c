"""This module keeps a cut-off AVI file cut off, though a remux finishes and indexes it."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

_HEADER = 8
_LIST_HEADER = 12


class _RiffChunk(NamedTuple):
    name: bytes  # of a list, the kind of list
    start: int
    end: int


def is_cut_off(path: Path) -> bool:
    length = path.stat().st_size
    with path.open("rb") as file:
        return any(
            chunk.end > length for chunk in _chunks(file, 0, length) if chunk.name[:3] == b"AVI"
        )


def cut_off(clip: Path) -> None:
    """Take away the index and the last byte of data, so that the last frame is incomplete."""
    with clip.open("r+b") as file:
        parts = _chunks(file, _LIST_HEADER, clip.stat().st_size)
        if frames := next((chunk for chunk in parts if chunk.name == b"movi"), None):
            last = max(
                _chunks(file, frames.start + _LIST_HEADER, frames.end), key=lambda c: c.start
            )
            file.truncate(last.end - 1)


def _chunks(file: BinaryIO, start: int, stop: int) -> Iterator[_RiffChunk]:
    while start + _HEADER <= stop:
        header = os.pread(file.fileno(), _LIST_HEADER, start).ljust(_LIST_HEADER)
        name, size, kind = struct.unpack("<4sI4s", header)
        if not name.strip(b"\0"):
            return
        yield _RiffChunk(
            kind if name in (b"RIFF", b"LIST") else name, start, start + _HEADER + size
        )
        start += _HEADER + size + size % 2
