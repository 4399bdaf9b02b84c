"""This module finds the parts of an AVI file: its streams, its chunks of media and its indexes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.riff import Chunk, chunks, parse_chunk
from corpus_tasks.media.sequential.walking import Syntax

_NAME = re.compile(rb"\d\d(?:d[bc]|wb|pc|tx|sb|ix)|ix\d\d|JUNK|LIST|RIFF|idx1")
_LONGEST_HEAD = 1 << 26
_LIST_HEADER = 12


class Stream(NamedTuple):
    """A stream has no timestamps. Its time is the ticks in all its chunks so far."""

    kind: bytes  # such as "vids" or "auds"
    header: Chunk
    super_index: Chunk | None  # of OpenDML
    tick_seconds: float
    first_tick: int
    sample_size: int  # the bytes to a tick, or 0 if a chunk is a tick

    def ticks(self, size: int) -> float:
        return size / self.sample_size if self.sample_size else 1


@dataclass(frozen=True, slots=True)
class Layout:
    """A layout names the chunks that a cut changes."""

    head: bytes  # all before the first chunk of media
    streams: tuple[Stream, ...]
    frame_counts: tuple[tuple[Chunk, int], ...]  # each is a chunk and a place in it
    movie: Chunk
    movie_end: int  # in the last RIFF chunk, of which OpenDML has several
    first_riff_end: int
    after_movie: tuple[Chunk, ...]  # in the first RIFF chunk

    @property
    def index(self) -> Chunk | None:
        return next((chunk for chunk in self.after_movie if chunk.name == b"idx1"), None)


def read_layout(reader: FileReader) -> Layout:
    riff = parse_chunk(reader, 0)
    lists = {_list_name(reader, chunk): chunk for chunk in _up_to_movie(reader)}
    if not (riff and b"hdrl" in lists and (movie := lists.get(b"movi"))):
        raise CannotCut("the file does not begin as AVI does, with headers and then a movie")
    head = reader.read(0, movie.offset + _LIST_HEADER)
    streams, counts = [], []
    for chunk in _children(reader, lists[b"hdrl"]):
        if chunk.name == b"avih":
            counts.append((chunk, 16))
        elif (name := _list_name(reader, chunk)) == b"strl":
            streams.append(_stream(head, {each.name: each for each in _children(reader, chunk)}))
        elif name == b"odml":
            counts += [(each, 0) for each in _children(reader, chunk) if each.name == b"dmlh"]
    # A recording that was never finished has no sizes, and its movie goes on to the file's end.
    after = list(chunks(reader, movie.stop, reader.size)) if movie.size > 4 else []
    if not after or is_media(after[0]):
        end = movie.stop if 0 <= reader.size - movie.stop < 8 else reader.size
        return Layout(head, tuple(streams), tuple(counts), movie, end, reader.size, ())
    more = [chunk for chunk in after if chunk.name == b"RIFF"]
    first_end = more[0].offset if more else reader.size
    own = tuple(chunk for chunk in after if chunk.offset < first_end)
    end = min(more[-1].stop, reader.size) if more else movie.stop
    return Layout(head, tuple(streams), tuple(counts), movie, end, first_end, own)


def is_media(chunk: Chunk) -> bool:
    return chunk.name[:2].isdigit() and chunk.name[2:] != b"ix"


def _up_to_movie(reader: FileReader) -> Iterator[Chunk]:
    for chunk in chunks(reader, _LIST_HEADER, _LONGEST_HEAD):
        yield chunk
        if _list_name(reader, chunk) == b"movi":
            return


def _list_name(reader: FileReader, chunk: Chunk) -> bytes:
    return reader.read(chunk.start, 4) if chunk.name == b"LIST" else b""


def _children(reader: FileReader, parent: Chunk) -> Iterator[Chunk]:
    return chunks(reader, parent.start + 4, parent.stop)


def _stream(head: bytes, parts: dict[bytes, Chunk]) -> Stream:
    if not (header := parts.get(b"strh")):
        raise CannotCut("a stream of the AVI file has no header")
    scale, rate, start, size = (header.field(at).get(head) for at in (20, 24, 28, 44))
    if not (scale and rate):
        raise CannotCut("a stream of the AVI file has no rate")
    kind, index = head[header.start : header.start + 4], parts.get(b"indx")
    index = index if index and index.field(4).get(head) else None
    return Stream(kind, header, index, scale / rate, start, size if kind == b"auds" else 0)


def _parse(reader: FileReader, offset: int) -> Chunk | None:
    """Return a chunk of the movie. A list is only its header, so that a walk goes into it."""
    if not ((chunk := parse_chunk(reader, offset)) and _NAME.match(chunk.name)):
        return None
    return chunk._replace(size=4) if chunk.name in (b"LIST", b"RIFF") else chunk


def _is_followed(reader: FileReader, chunk: Chunk) -> bool:
    return chunk.stop == reader.size or _parse(reader, chunk.stop) is not None


MOVIE_CHUNKS = Syntax(_NAME, _parse, _is_followed)
