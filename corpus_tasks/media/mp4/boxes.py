"""This module reads the boxes of ISO/IEC 14496-12: a flat list on disk, and a tree for `moov`."""

import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader

# These lead from `moov` to the sample tables. Every other box is kept as its bytes.
_PARENTS = {b"moov": {b"trak"}, b"trak": {b"edts", b"mdia"}, b"mdia": {b"minf"}, b"minf": {b"stbl"}}
# A fragmented file has far more, but its first ones tell that it is one.
MOST_BOXES = 1000
# This holds the tables of some twelve hours of film.
_LARGEST_READ = 48 << 20


class BoxLocation(NamedTuple):
    """A box's type, and its offsets in the file or in its parent."""

    kind: bytes
    start: int
    body: int
    end: int  # as declared, so past the end of a file that is cut off


@dataclass(frozen=True, slots=True)
class Box:
    """A box in memory, which holds either bytes or child boxes."""

    kind: bytes
    body: bytes = b""
    children: tuple["Box", ...] = ()

    @classmethod
    def parse(cls, kind: bytes, body: bytes) -> Self:
        children = []
        for place in _places(lambda at: body[at : at + 16], len(body)):
            is_parent = place.kind in _PARENTS.get(kind, ())
            children.append(
                (cls.parse if is_parent else cls)(place.kind, body[place.body : place.end])
            )
        return cls(kind, children=tuple(children))

    def find(self, kind: bytes, *deeper: bytes) -> "Box | None":
        child = next((child for child in self.children if child.kind == kind), None)
        return child.find(*deeper) if child and deeper else child

    def need(self, *path: bytes) -> "Box":
        if found := self.find(*path):
            return found
        raise CannotCut(f"the file has no {path[-1].decode()} box")

    def rewritten(self, change: "Callable[[Box], Box]") -> "Box":
        """Return this box with `change` applied to every box below it, from the leaves up."""
        return replace(self, children=tuple(change(c.rewritten(change)) for c in self.children))

    def __bytes__(self) -> bytes:
        body = self.body + b"".join(map(bytes, self.children))
        return header(self.kind, len(body)) + body


def header(kind: bytes, body_size: int) -> bytes:
    if body_size + 8 < 1 << 32:
        return struct.pack(">I4s", body_size + 8, kind)
    return struct.pack(">I4sQ", 1, kind, body_size + 16)


def top_level(path: Path) -> list[BoxLocation]:
    with path.open("rb") as file:
        return _places(lambda at: os.pread(file.fileno(), 16, at), path.stat().st_size)


def read_box(file: FileReader, box: BoxLocation) -> bytes:
    """Return the bytes of a box that describes media, with its header."""
    if box.end > min(file.size, box.body + _LARGEST_READ):
        name, limit = box.kind.decode(), _LARGEST_READ >> 20
        raise CannotCut(f"the file's {name} box is cut off, or larger than {limit} MB")
    return b"".join(file.between(box.start, box.end))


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


def time_field(data: bytes, box: BoxLocation) -> slice:
    """Return the place of the time that opens a `tfdt` or `mehd`. Version 1 has wider times."""
    return slice(box.body + 4, box.body + (12 if data[box.body] else 8))


def duration_field(kind: bytes, version: int) -> slice:
    """Return the place of the duration in the body of an `mvhd`, `tkhd` or `mdhd`."""
    width = 8 if version else 4
    at = 4 + 2 * width + (8 if kind == b"tkhd" else 4)
    return slice(at, at + width)


def _places(header_at: Callable[[int], bytes], length: int) -> list[BoxLocation]:
    return list(islice(walk(header_at, length), MOST_BOXES))
