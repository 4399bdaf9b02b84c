"""This module reads and rewrites the packs and packets of an MPEG-1 or MPEG-2 program stream."""

import re
from typing import NamedTuple, Self

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.walking import Syntax

END, PACK, PRIVATE, PADDING = 0xB9, 0xBA, 0xBD, 0xBE
AUDIO, VIDEO = range(0xC0, 0xE0), range(0xE0, 0xF0)
TICKS, WRAP = 90_000, 1 << 33

_START = re.compile(rb"\0\0\x01[\xb9-\xff]")
_MPEG1_OPTIONS = re.compile(rb"\xff*(?:[\x40-\x7f].)?", re.DOTALL)
_EMPTY_PACKET = 6


class Unit(NamedTuple):
    """A unit is a pack's header, a packet, or the end code."""

    offset: int
    stop: int
    code: int


def _parse(reader: FileReader, offset: int) -> Unit | None:
    data = reader.read(offset, 14)
    if not _START.match(data):
        return None
    if data[3] == PACK:
        if len(data) < 14:
            return None
        size = 14 + (data[13] & 7) if _is_mpeg2(data) else 12
    else:
        size = 4 if data[3] == END else _EMPTY_PACKET + int.from_bytes(data[4:6])
    return Unit(offset, offset + size, data[3])


def _is_followed(reader: FileReader, unit: Unit) -> bool:
    return unit.stop == reader.size or _parse(reader, unit.stop) is not None


UNITS = Syntax(_START, _parse, _is_followed)


def _is_mpeg2(pack: bytes) -> bool:
    return pack[4] >> 6 == 1


def _stamp(five: bytes, at: int = 1) -> int:
    """Return 33 bits that are stored in three parts, of which the lowest begins at bit `at`."""
    bits = int.from_bytes(five) >> at
    return (bits >> 32 & 7) << 30 | (bits >> 16 & 0x7FFF) << 15 | bits & 0x7FFF


def _stamped(five: bytes, stamp: int, at: int = 1) -> bytes:
    change = _stamp(five, at) ^ stamp % WRAP
    spread = change >> 30 << 32 | (change >> 15 & 0x7FFF) << 16 | change & 0x7FFF
    return (int.from_bytes(five) ^ spread << at).to_bytes(len(five))


def pack_time(pack: bytes) -> int:
    return _stamp(pack[4:9], 3 if _is_mpeg2(pack) else 1)


def timed_pack(pack: bytes, time: int) -> bytes:
    return pack[:4] + _stamped(pack[4:9], time, 3 if _is_mpeg2(pack) else 1) + pack[9:]


def padding(size: int) -> bytes:
    """Return a packet of `size` bytes that says nothing, or no bytes if none is so small."""
    body = size - _EMPTY_PACKET
    return b"\0\0\x01%c%b" % (PADDING, body.to_bytes(2)) + b"\xff" * body if body >= 0 else b""


class Packet(NamedTuple):
    """A packet carries a piece of one stream, and perhaps the times of the first frame to begin."""

    stream: tuple[int, int]  # its code and, in the private stream, its own number
    header: bytes
    payload: bytes
    stamps_at: int
    stamps: tuple[int, ...]  # none, the PTS, or the PTS and the DTS

    @classmethod
    def parse(cls, data: bytes) -> Self | None:
        """Return the packet of sound, pictures or subtitles that `data` is, if it is one."""
        if len(data) < 10 or not (data[3] == PRIVATE or AUDIO.start <= data[3] < VIDEO.stop):
            return None
        if data[6] >> 6 == 2:
            at, flags, start = 9, data[7] >> 6, 9 + data[8]
        else:
            options = _MPEG1_OPTIONS.match(data, 6)
            at = options.end() if options else 6
            flags = int.from_bytes(data[at : at + 1]) >> 4
            start = at + {2: 5, 3: 10}.get(flags, 1)
        places = range(at, at + {2: 5, 3: 10}.get(flags, 0), 5)
        if not places.stop <= start < len(data):
            return None
        number = data[start] if data[3] == PRIVATE else 0
        if data[3] == PRIVATE:
            start += 4 if 0x80 <= number < 0xA0 else 1
        stamps = tuple(_stamp(data[place : place + 5]) for place in places)
        return cls((data[3], number), data[:start], data[start:], at, stamps)

    def packed(self, shift: int) -> bytes:
        """Return the packet with its stamps lowered. Its length stays as it claimed to be."""
        data = bytearray(self.header)
        for index, stamp in enumerate(self.stamps):
            place = slice(self.stamps_at + 5 * index, self.stamps_at + 5 * index + 5)
            data[place] = _stamped(self.header[place], stamp - shift)
        return bytes(data) + self.payload

    def holding(self, payload: bytes, stamps: tuple[int, ...]) -> Self:
        """Return the packet with other contents. It takes as many of the stamps as it had."""
        length = min(len(self.header) + len(payload) - _EMPTY_PACKET, 0xFFFF)
        header = self.header[:4] + length.to_bytes(2) + self.header[6:]
        if 0x80 <= self.stream[1] < 0xA0 and not self.payload.startswith(payload):
            header = header[:-2] + b"\0\x01"  # The first frame now begins at the first byte.
        return self._replace(header=header, payload=payload, stamps=stamps[: len(self.stamps)])
