"""This module reads Ogg pages, and rewrites them so that a wrong checksum stays as wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.crc import ogg_crc32
from corpus_tasks.media.sequential.fields import Field
from corpus_tasks.media.sequential.walking import Syntax

CONTINUED, FIRST, LAST = 1, 2, 4
_START = re.compile(rb"OggS\0")
_GRANULE, _SERIAL = Field(6, 8, "little"), Field(14, 4, "little")
_NUMBER, _CHECKSUM = Field(18, 4, "little"), Field(22, 4, "little")
_HEADER_SIZE = 27
_GOES_ON = b"\xff"  # A segment of this size is not its packet's last.


class Page(NamedTuple):
    """A page holds segments of packets. Its granule counts to the last packet that ends in it."""

    offset: int
    flags: int
    granule: int  # -1 if no packet ends in it
    serial: int
    number: int
    lacing: bytes  # the segments' sizes
    body: bytes
    error: int  # the bits in which its checksum is wrong

    @property
    def stop(self) -> int:
        return self.offset + _HEADER_SIZE + len(self.lacing) + sum(self.lacing)

    def pieces(self) -> Iterator[tuple[bytes, bool]]:
        """Yield the part that the page has of each packet, and whether the packet ends there."""
        start = at = 0
        for size in self.lacing:
            at += size
            if size < _GOES_ON[0]:
                yield self.body[start:at], True
                start = at
        if start < at:
            yield self.body[start:at], False

    def without_continued_packet(self) -> Self:
        if not self.flags & CONTINUED:
            return self
        lacing = self.lacing.lstrip(_GOES_ON)[1:]
        body = self.body[sum(self.lacing) - sum(lacing) :]
        return self._replace(flags=self.flags & ~CONTINUED, lacing=lacing, body=body)

    def without_unfinished_packet(self) -> Self:
        lacing = self.lacing.rstrip(_GOES_ON)
        return self._replace(lacing=lacing, body=self.body[: sum(lacing)])

    def packed(self) -> bytes:
        page = bytearray(b"OggS\0%c%b%c" % (self.flags, bytes(20), len(self.lacing)))
        _GRANULE.put(page, self.granule)
        _SERIAL.put(page, self.serial)
        _NUMBER.put(page, self.number)
        page += self.lacing + self.body
        _CHECKSUM.put(page, ogg_crc32(bytes(page)) ^ self.error)
        return bytes(page)


def _parse(reader: FileReader, offset: int) -> Page | None:
    head = reader.read(offset, _HEADER_SIZE + 255)
    if not _START.match(head) or len(head) < _HEADER_SIZE or len(head) < _HEADER_SIZE + head[26]:
        return None
    head = head[: _HEADER_SIZE + head[26]]
    lacing = head[_HEADER_SIZE:]
    body = reader.read(offset + len(head), sum(lacing))
    error = ogg_crc32(head[:22] + bytes(4) + head[26:] + body) ^ _CHECKSUM.get(head)
    granule = int.from_bytes(head[6:14], "little", signed=True)
    return Page(offset, head[5], granule, _SERIAL.get(head), _NUMBER.get(head), lacing, body, error)


# Five bytes are proof enough, and a damaged page needs its new numbers too.
PAGES = Syntax(_START, _parse, lambda _reader, _page: True)
