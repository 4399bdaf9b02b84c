"""What the first bytes of a sample say about its container, and ffprobe does not."""

import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

_MOST_BOXES = 64  # A fragmented file has thousands, and the first few tell its layout.


class Box(NamedTuple):
    kind: bytes
    end: int


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(64)


def is_webm(path: Path) -> bool:
    return b"webm" in first_bytes(path)


def top_boxes(path: Path) -> tuple[Box, ...]:
    """The first top-level boxes of an MP4 file. The last may end past the end of the file."""
    return tuple(islice(_boxes(path), _MOST_BOXES))


def _boxes(path: Path) -> Iterator[Box]:
    position, length = 0, path.stat().st_size
    with path.open("rb") as stream:
        while position + 8 <= length:
            stream.seek(position)
            size, kind, large_size = struct.unpack(">I4sQ", stream.read(16).ljust(16, b"\0"))
            position += {0: length - position, 1: large_size}.get(size, size)
            yield Box(kind, position)
