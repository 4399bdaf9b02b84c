"""This module finds the boxes of ISO/IEC 14496-12 in bytes, and writes their headers."""

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple


class BoxLocation(NamedTuple):
    """A box's type, and its offsets in the file or in its parent."""

    kind: bytes
    start: int
    body: int
    end: int  # as declared, so past the end of a file that is cut off


def header(kind: bytes, body_size: int) -> bytes:
    if body_size + 8 < 1 << 32:
        return struct.pack(">I4s", body_size + 8, kind)
    return struct.pack(">I4sQ", 1, kind, body_size + 16)


def walk(header_at: Callable[[int], bytes], stop: int, start: int = 0) -> Iterator[BoxLocation]:
    """Yield the boxes that follow one another from `start` to `stop`."""
    while start + 8 <= stop:
        size, kind, large_size = struct.unpack(">I4sQ", header_at(start).ljust(16, b"\0"))
        body = start + (16 if size == 1 else 8)
        end = max(start + {0: stop - start, 1: large_size}.get(size, size), body)
        yield BoxLocation(kind, start, body, end)
        start = end


def walk_inside(data: bytes, parent: BoxLocation | None) -> Iterator[BoxLocation]:
    """Return the children of `parent` in `data`, or with no parent the outermost boxes."""
    start, stop = (parent.body, min(parent.end, len(data))) if parent else (0, len(data))
    return walk(lambda at: data[at : at + 16], stop, start)


def find_all(
    data: bytes, kind: bytes, *deeper: bytes, inside: BoxLocation | None = None
) -> list[BoxLocation]:
    """Return the place in `data` of every box that a path of types leads to."""
    found = [box for box in walk_inside(data, inside) if box.kind == kind]
    if not deeper:
        return found
    return [inner for box in found for inner in find_all(data, *deeper, inside=box)]
