"""This module reads EBML elements where they lie, and rebuilds them with new content.

Nothing is loaded, so memory stays flat: an element is three offsets, and output is either a few new
bytes or a range of the source. On bad data, reading stops and raises nothing.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader

OutputBytes = bytes | range

_LONGEST_HEADER = 12
_CRC_HEADER = b"\xbf\x84"
_CRC_LENGTH = 6
# This leaves room for a seek head that names 100,000 clusters.
_LARGEST_EDITED = 2 << 20


class Id(IntEnum):
    """The IDs of the elements that the splicer reads or writes."""

    EBML = 0x1A45DFA3
    VOID = 0xEC
    CRC = 0xBF
    SEGMENT = 0x18538067
    SEEK_HEAD = 0x114D9B74
    SEEK = 0x4DBB
    SEEK_ID = 0x53AB
    SEEK_POSITION = 0x53AC
    INFO = 0x1549A966
    TIMESTAMP_SCALE = 0x2AD7B1
    DURATION = 0x4489
    TRACKS = 0x1654AE6B
    TRACK_ENTRY = 0xAE
    TRACK_NUMBER = 0xD7
    TRACK_TYPE = 0x83
    DEFAULT_DURATION = 0x23E383
    LANGUAGE_IETF = 0x22B59D
    CODEC_ID = 0x86
    CODEC_PRIVATE = 0x63A2
    CODEC_DELAY = 0x56AA
    CONTENT_ENCODINGS = 0x6D80
    CONTENT_ENCODING = 0x6240
    CONTENT_COMPRESSION = 0x5034
    COMPRESSION_SETTINGS = 0x4255
    CLUSTER = 0x1F43B675
    TIMESTAMP = 0xE7
    POSITION = 0xA7
    PREV_SIZE = 0xAB
    SIMPLE_BLOCK = 0xA3
    BLOCK_GROUP = 0xA0
    BLOCK = 0xA1
    BLOCK_DURATION = 0x9B
    REFERENCE_BLOCK = 0xFB
    CUES = 0x1C53BB6B
    CUE_POINT = 0xBB
    CUE_TIME = 0xB3
    CUE_TRACK_POSITIONS = 0xB7
    CUE_TRACK = 0xF7
    CUE_CLUSTER_POSITION = 0xF1
    CUE_RELATIVE_POSITION = 0xF0
    CUE_BLOCK_NUMBER = 0x5378
    ATTACHMENTS = 0x1941A469
    CHAPTERS = 0x1043A770
    TAGS = 0x1254C367


SECTIONS = frozenset(
    {Id.SEEK_HEAD, Id.INFO, Id.TRACKS, Id.CLUSTER, Id.CUES, Id.ATTACHMENTS, Id.CHAPTERS, Id.TAGS}
)


class Element(NamedTuple):
    """An element is an ID and three offsets. If its size is unknown, `end` equals `body`."""

    id: int
    start: int
    body: int
    end: int
    sized: bool = True

    @property
    def span(self) -> range:
        return range(self.start, self.end)

    @property
    def size(self) -> int:
        return self.end - self.body

    @property
    def size_width(self) -> int:
        return self.body - self.start - len(encode_id(self.id))


class EbmlFile(FileReader):
    """An open file whose EBML elements can be read and rebuilt."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._crc_error = lru_cache(self._find_crc_error)

    def chunks(self, output: Iterable[OutputBytes]) -> Iterator[bytes]:
        for item in output:
            if isinstance(item, bytes):
                yield item
                continue
            left = len(item)
            for chunk in self.between(item.start, item.stop):
                left -= len(chunk)
                yield chunk
            if left:
                raise CannotCut("it shrank while it was read")

    def element(self, start: int) -> Element | None:
        """Return the element whose header is at `start`, whether or not its body is all there."""
        head = self.read(start, _LONGEST_HEADER)
        if not head or (id_width := 9 - head[0].bit_length()) > 4 or len(head) <= id_width:
            return None
        width = 9 - head[id_width].bit_length()
        if width > 8 or len(head) < id_width + width:
            return None
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(head[id_width : id_width + width]) & unknown
        identity, body = int.from_bytes(head[:id_width]), start + id_width + width
        if size == unknown:
            return Element(identity, start, body, body, sized=False)
        return Element(identity, start, body, body + size)

    def elements(self, start: int, end: int) -> Iterator[Element]:
        """Yield the elements that follow one another, up to the first that is not whole."""
        end = min(end, self.size)
        while start < end and (found := self.element(start)) and found.sized and found.end <= end:
            yield found
            start = found.end

    def children(self, parent: Element, wanted: Id | None = None) -> Iterator[Element]:
        found = self.elements(parent.body, parent.end)
        return found if wanted is None else (child for child in found if child.id == wanted)

    def child(self, parent: Element, wanted: Id, *deeper: Id) -> Element | None:
        found = next(self.children(parent, wanted), None)
        return self.child(found, *deeper) if found and deeper else found

    def uint(self, element: Element) -> int:
        return int.from_bytes(self.read(element.body, min(element.size, 8)))

    def field(self, parent: Element, wanted: Id) -> int | None:
        """Return the value of a child that holds an unsigned number."""
        return self.uint(child) if (child := self.child(parent, wanted)) else None

    def content_start(self, parent: Element) -> int:
        """Return the offset at which the children start, not counting a CRC-32."""
        checked = parent.size >= _CRC_LENGTH and self.read(parent.body, 2) == _CRC_HEADER
        return parent.body + _CRC_LENGTH * checked

    def crc_element(self, parent: Element, content: Iterable[OutputBytes]) -> bytes:
        """Return the CRC-32 element for new content of `parent`.

        It is empty if `parent` has none, and wrong if that of `parent` is wrong.
        """
        if self.content_start(parent) == parent.body:
            return b""
        return _CRC_HEADER + (self._crc(content) ^ self._crc_error(parent)).to_bytes(4, "little")

    def rebuilt(
        self, parent: Element, content: list[OutputBytes], missing: int = 0
    ) -> list[OutputBytes]:
        """Return `parent` with new content, and a size that claims `missing` bytes too many."""
        crc = self.crc_element(parent, content)
        return [self.header(parent, len(crc) + length(content) + missing), crc, *content]

    def header(self, element: Element, size: int) -> bytes:
        """Return the header of `element` with a new size. An unknown size stays unknown."""
        if not element.sized:
            return self.read(element.start, element.body - element.start)
        return encode_id(element.id) + encode_size(size, element.size_width)

    def edited(self, parent: Element, edit: Callable[[Element], OutputBytes]) -> bytes:
        """Return a small element with each child put through `edit`. Unreadable bytes stay."""
        if parent.size > _LARGEST_EDITED:
            raise CannotCut(
                f"an element that must be rewritten is over {_LARGEST_EDITED >> 20} MiB"
            )
        content: list[OutputBytes] = []
        end = self.content_start(parent)
        for child in self.elements(end, parent.end):
            content.append(edit(child))
            end = child.end
        return b"".join(self.chunks(self.rebuilt(parent, [*content, range(end, parent.end)])))

    def _crc(self, output: Iterable[OutputBytes]) -> int:
        value = 0
        for chunk in self.chunks(output):
            value = zlib.crc32(chunk, value)
        return value

    def _find_crc_error(self, parent: Element) -> int:
        start = self.content_start(parent)
        stored = int.from_bytes(self.read(start - 4, 4), "little")
        return stored ^ self._crc([range(start, parent.end)])


def length(output: Iterable[OutputBytes]) -> int:
    return sum(map(len, output))


def encode_id(identity: int) -> bytes:
    return identity.to_bytes((identity.bit_length() + 7) // 8)


def encode_size(size: int, width: int = 1) -> bytes:
    """Return a size in `width` bytes or more. It is never all ones, which means "unknown"."""
    width = min(max(width, ((size + 1).bit_length() + 6) // 7), 8)
    return (1 << 7 * width | min(size, (1 << 56) - 2)).to_bytes(width)


def encode(identity: Id, body: bytes) -> bytes:
    return encode_id(identity) + encode_size(len(body)) + body


def with_value(element: Element, value: int) -> bytes:
    """Return an unsigned element with a new value, as long as before unless that needs more."""
    width = max(min(element.size, 8), (value.bit_length() + 7) // 8)
    return encode_id(element.id) + encode_size(width, element.size_width) + value.to_bytes(width)


def void(total: int) -> bytes:
    """Return a Void element of `total` bytes, which must be at least two."""
    width = min(total - 1, 8)
    return encode_id(Id.VOID) + encode_size(total - 1 - width, width) + bytes(total - 1 - width)
