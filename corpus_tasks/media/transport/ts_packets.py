"""This module finds transport packets in a file that may be damaged, and reads their headers.

Field positions are those of ISO/IEC 13818-1, 2.4.3.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader

SIZE = 188
NULL_PID = 0x1FFF
_SYNC = 0x47
_CHUNK = 1 << 15
# So many sync bytes in step are no accident.
_IN_SYNC = 5
# A file's first packets may be this far into it.
_MOST_LEADING_GARBAGE = 1 << 20


@dataclass(frozen=True, slots=True)
class PacketLayout:
    """A layout is the number of bytes that a file puts before and after each packet."""

    prefix: int  # M2TS: an arrival time
    suffix: int  # DVB: error correction

    @property
    def stride(self) -> int:
        return self.prefix + SIZE + self.suffix

    @property
    def in_sync(self) -> re.Pattern[bytes]:
        return re.compile(b"G(?:.{%d}G){%d}" % (self.stride - 1, _IN_SYNC - 1), re.DOTALL)


_LAYOUTS = (PacketLayout(0, 0), PacketLayout(4, 0), PacketLayout(0, 16))


class TsPacket(NamedTuple):
    """One transport packet, and its place in the file."""

    offset: int  # of its prefix, if it has one
    pid: int
    data: bytes  # without prefix and suffix

    @property
    def starts_unit(self) -> bool:
        return bool(self.data[1] & 0x40)

    @property
    def has_payload(self) -> bool:
        return bool(self.data[3] & 0x10)

    @property
    def counter(self) -> int:
        return self.data[3] & 0x0F

    @property
    def payload_at(self) -> int:
        return 5 + self.data[4] if self.data[3] & 0x20 else 4

    @property
    def payload(self) -> bytes:
        return self.data[self.payload_at :] if self.has_payload else b""

    @property
    def says_random_access(self) -> bool:
        return self.payload_at > 5 and bool(self.data[5] & 0x40)

    @property
    def has_pcr(self) -> bool:
        return self.payload_at >= 12 and bool(self.data[5] & 0x10)

    def with_payload(self, payload: bytes) -> "TsPacket":
        """Return this packet with a payload no longer than its own, and stuffing for the rest."""
        if len(payload) == len(self.payload):
            return self._replace(data=self.data[: SIZE - len(payload)] + payload)
        room = SIZE - 5 - len(payload)
        adaptation = (self.data[5 : self.payload_at] or b"\0").ljust(room, b"\xff")[:room]
        control = self.data[3] & 0xCF | (0x30 if payload else 0x20)
        return self._replace(data=self.data[:3] + bytes([control, room]) + adaptation + payload)


class TsFile(FileReader):
    """An open transport stream, whose packets are found even among damaged bytes."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        head = self.read(0, _MOST_LEADING_GARBAGE)
        found = [(m.start(), layout) for layout in _LAYOUTS if (m := layout.in_sync.search(head))]
        if not found:
            raise CannotCut("the file does not start with transport stream packets")
        _, self.layout = min(found, key=lambda match: match[0])

    def packets(self, start: int, stop: int, *, in_sync: bool = False) -> Iterator[TsPacket]:
        """Yield the whole packets that begin in a range. What lies between two is garbage.

        `in_sync` says that a packet is known to begin at `start`, whatever follows it.
        """
        offset, stride = start, self.layout.stride
        stop = min(stop, self.size - stride + 1)
        if not in_sync:
            offset = self._next_in_sync(offset, stop)
        while offset < stop:
            resume = offset + 1
            for packet in self._while_in_sync(offset, stop):
                yield packet
                resume = packet.offset + stride
            offset = self._next_in_sync(resume, stop)

    def _while_in_sync(self, start: int, stop: int) -> Iterator[TsPacket]:
        stride, prefix = self.layout.stride, self.layout.prefix
        step = _CHUNK // stride * stride
        for offset in range(start, stop, step):
            chunk = self.read(offset, step)
            for at in range(0, min(len(chunk) - stride + 1, stop - offset), stride):
                data = chunk[at + prefix : at + prefix + SIZE]
                if data[0] != _SYNC:
                    return
                yield TsPacket(offset + at, (data[1] & 0x1F) << 8 | data[2], data)

    def _next_in_sync(self, start: int, stop: int) -> int:
        in_sync, prefix = self.layout.in_sync, self.layout.prefix
        reach = _IN_SYNC * self.layout.stride
        for offset in range(start, stop, _CHUNK):
            # Past the end of the file all is in sync, or its last packets could never be found.
            chunk = self.read(offset + prefix, _CHUNK + reach).ljust(_CHUNK + reach, b"G")
            if match := in_sync.search(chunk):
                return offset + match.start()
        return stop
