"""This module reads and writes the two indexes of AVI: the old idx1, and that of OpenDML."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.avi_layout import Layout
from corpus_tasks.media.sequential.riff import Chunk, packed_chunk, parse_chunk

_OLD_ENTRY = struct.Struct("<4sIII")
_HEADER = struct.Struct("<HBBI4sQ4x")  # of a super index, and of a stream's index
_SUPER_ENTRY, _ENTRY = struct.Struct("<QII"), struct.Struct("<II")
_KEYFRAME, _NOT_A_KEYFRAME = 0x10, 1 << 31
_ENTRIES_TO_A_READ = 4096


class Entry(NamedTuple):
    """An entry says where a chunk is in the file. Its flags are those of idx1."""

    offset: int
    name: bytes
    flags: int
    size: int


def read_entries(reader: FileReader, layout: Layout) -> Iterator[Entry]:
    """Yield the entries of OpenDML if there are any, since idx1 then covers only the start."""
    if supers := [stream.super_index for stream in layout.streams if stream.super_index]:
        for index in supers:
            count = index.field(4).get(layout.head)
            for offset, _, _ in _rows(reader, index, _HEADER.size, _SUPER_ENTRY, count):
                yield from _stream_entries(reader, offset)
    elif layout.index:
        base = _base(reader, layout)
        for name, flags, offset, size in _rows(reader, layout.index, 0, _OLD_ENTRY):
            yield Entry(base + offset, name, flags, size)


def old_index(reader: FileReader, layout: Layout, entries: Iterable[Entry]) -> bytes:
    base = _base(reader, layout)
    rows = (_OLD_ENTRY.pack(e.name, e.flags, e.offset - base, e.size) for e in sorted(entries))
    return packed_chunk(b"idx1", b"".join(rows))


def stream_index(number: int, name: bytes, entries: Iterable[Entry]) -> bytes:
    """Return an OpenDML index of one stream's chunks, which are called `name`."""
    rows = [
        _ENTRY.pack(entry.offset + 8, entry.size | (~entry.flags & _KEYFRAME and _NOT_A_KEYFRAME))
        for entry in entries
    ]
    header = _HEADER.pack(2, 0, 1, len(rows), name, 0)
    return packed_chunk(b"ix%02d" % number, header + b"".join(rows))


def point_super_index(head: bytearray, index: Chunk, place: range, ticks: int) -> None:
    """Leave one entry in a super index, for the stream's index at `place`."""
    entries = slice(index.start + _HEADER.size, index.start + index.size)
    room = len(head[entries])
    head[entries] = _SUPER_ENTRY.pack(place.start, len(place), ticks).ljust(room, b"\0")[:room]
    index.field(4).put(head, 1)


def _base(reader: FileReader, layout: Layout) -> int:
    """Return where the offsets in idx1 count from: the movie's name, or else the file's start."""
    first = int.from_bytes(reader.read(layout.index.start + 8, 4), "little") if layout.index else 0
    return 0 if first > layout.movie.start else layout.movie.start


def _stream_entries(reader: FileReader, offset: int) -> Iterator[Entry]:
    index, header = parse_chunk(reader, offset), reader.read(offset + 8, _HEADER.size)
    if index and len(header) == _HEADER.size:
        words, _, _, count, name, base = _HEADER.unpack(header)
        row = struct.Struct(f"<II{4 * max(words - 2, 0)}x")
        for start, size in _rows(reader, index, _HEADER.size, row, count):
            flags = 0 if size & _NOT_A_KEYFRAME else _KEYFRAME
            yield Entry(base + start - 8, name, flags, size & ~_NOT_A_KEYFRAME)


def _rows(
    reader: FileReader, chunk: Chunk, at: int, row: struct.Struct, count: int = 1 << 32
) -> Iterator[tuple[Any, ...]]:
    start = chunk.start + at
    count = min(count, (min(chunk.start + chunk.size, reader.size) - start) // row.size)
    for first in range(0, count, _ENTRIES_TO_A_READ):
        size = min(count - first, _ENTRIES_TO_A_READ) * row.size
        yield from row.iter_unpack(reader.read(start + first * row.size, size))
