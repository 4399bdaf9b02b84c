"""This module reads the boxes of ISO/IEC 14496-12: a flat list on disk, and a tree for `moov`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from media_common.mp4_boxes import BoxLocation, header, walk

# These lead from `moov` to the sample tables. Every other box is kept as its bytes.
_PARENTS = {b"moov": {b"trak"}, b"trak": {b"edts", b"mdia"}, b"mdia": {b"minf"}, b"minf": {b"stbl"}}
# A fragmented file has far more, but its first ones tell that it is one.
MOST_BOXES = 1000
# This holds the tables of some twelve hours of film.
_LARGEST_READ = 48 << 20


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


def top_level(path: Path) -> list[BoxLocation]:
    with path.open("rb") as file:
        return _places(lambda at: os.pread(file.fileno(), 16, at), path.stat().st_size)


def read_box(file: FileReader, box: BoxLocation) -> bytes:
    """Return the bytes of a box that describes media, with its header."""
    if box.end > min(file.size, box.body + _LARGEST_READ):
        name, limit = box.kind.decode(), _LARGEST_READ >> 20
        raise CannotCut(f"the file's {name} box is cut off, or larger than {limit} MB")
    return b"".join(file.between(box.start, box.end))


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
