"""This module reads the frames of MPEG audio, in all three layers."""

import functools
import re
from typing import NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.crc import crc16
from corpus_tasks.media.sequential.walking import Syntax

SYNC = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]")
_RATES = (44_100, 48_000, 32_000)
_LOW_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
# These are by whether it is MPEG-1, and by the layer.
_KILOBITS = {
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): _LOW_KILOBITS,
    (False, 3): _LOW_KILOBITS,
}
_FRAMES_AS_PROOF = 3


class Header(NamedTuple):
    """A header is what a frame's first four bytes say."""

    size: int
    samples: int
    rate: int
    layer: int
    is_mpeg1: bool
    checksum_size: int
    side_size: int  # of the side information of layer 3

    @property
    def data_start(self) -> int:
        return 4 + self.checksum_size + self.side_size


class Frame(NamedTuple):
    """A frame of layer 3 keeps some of its data in the frames before it: the bit reservoir."""

    offset: int
    header: Header
    borrowed: int  # bytes

    @property
    def stop(self) -> int:
        return self.offset + self.header.size

    @property
    def room(self) -> int:
        return max(self.header.size - self.header.data_start, 0)


@functools.lru_cache(maxsize=1024)
def parse_header(data: bytes) -> Header | None:
    """Return the header in four bytes. One of free format, which gives no size, does not count."""
    if len(data) < 4 or not SYNC.match(data):
        return None
    version, layer = data[1] >> 3 & 3, 4 - (data[1] >> 1 & 3)
    speed, rate_code, padding = data[2] >> 4, data[2] >> 2 & 3, data[2] >> 1 & 1
    if speed in (0, 15) or rate_code == 3:
        return None
    is_mpeg1, is_mono = version == 3, data[3] >> 6 == 3
    rate = _RATES[rate_code] >> min(3 - version, 2)
    samples = 384 if layer == 1 else 1152 if layer == 2 or is_mpeg1 else 576
    slot = 4 if layer == 1 else 1
    slots = samples // 8 // slot * 1000 * _KILOBITS[is_mpeg1, layer][speed - 1] // rate + padding
    side_size = (9, 17, 32)[is_mpeg1 + (not is_mono)]
    return Header(slots * slot, samples, rate, layer, is_mpeg1, 2 - 2 * (data[1] & 1), side_size)


def _parse(reader: FileReader, offset: int) -> Frame | None:
    data = reader.read(offset, 8)
    if not (header := parse_header(data[:4])):
        return None
    side = int.from_bytes(data[4 + header.checksum_size :][:2])
    return Frame(offset, header, side >> (8 - header.is_mpeg1) if header.layer == 3 else 0)


def _begins_a_chain(reader: FileReader, frame: Frame) -> bool:
    for _ in range(_FRAMES_AS_PROOF - 1):
        after = _parse(reader, frame.stop)
        if not after or after.header[1:4] != frame.header[1:4]:
            return False
        frame = after
    return True


def silenced(data: bytes, header: Header, reservoir: int) -> bytes:
    """Return a silent frame that passes on its own bytes and `reservoir` before them."""
    bits = 8 + header.is_mpeg1
    borrowed = min(reservoir, (1 << bits) - 1) << 16 - bits
    side = borrowed.to_bytes(2).ljust(header.side_size, b"\0")
    checksum = crc16(data[2:4] + side, 0xFFFF).to_bytes(2)[: header.checksum_size]
    return data[:4] + checksum + side + data[header.data_start :]


FRAMES = Syntax(SYNC, _parse, _begins_a_chain)
