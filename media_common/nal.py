"""This module finds the NAL units of H.264 and HEVC streams, and reads their bits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

CodecName = Literal["h264", "hevc"]

START_CODE = b"\0\0\1"
_CHUNK = 1 << 20
_LARGEST_UNIT = 1 << 27  # More than an uncompressed 8K picture.
_NEEDS_ESCAPE = re.compile(rb"\x00\x00(?=[\x00-\x03])")


class BitstreamError(ValueError):
    """A video stream is damaged, or uses a part of its standard that is not read here."""


@dataclass(frozen=True, slots=True)
class NalUnit:
    """A NAL unit is its `lead` and its `body`, which together are exactly what the stream held."""

    lead: bytes
    """The lead is the start code, and any zeros before it."""
    body: bytes


def units(source: BinaryIO) -> Iterator[NalUnit]:
    """Yield each NAL unit of an Annex B stream. Only zeros that pad its end are dropped."""
    pieces = _between_start_codes(source)
    zeros = next(pieces)
    for piece in pieces:
        body = piece.rstrip(b"\0")
        yield NalUnit(zeros + START_CODE, body)
        zeros = piece[len(body) :]


def _between_start_codes(source: BinaryIO) -> Iterator[bytes]:
    pending = bytearray()
    started = False
    while chunk := source.read(_CHUNK):
        searched = max(len(pending) - len(START_CODE), 0)
        pending += chunk
        if not started and (content := pending.lstrip(b"\0")):
            started = True
            if content[0] != 1 or len(pending) - len(content) < 2:
                raise BitstreamError("it is not an Annex B stream: extract one with ffmpeg -c copy")
        while (end := pending.find(START_CODE, searched)) >= 0:
            yield bytes(pending[:end])
            del pending[: end + len(START_CODE)]
            searched = 0
        if len(pending) > _LARGEST_UNIT:
            raise BitstreamError(f"it has a NAL unit of more than {_LARGEST_UNIT >> 20} MiB")
    yield bytes(pending)


def record_units(record: bytes, count: int) -> tuple[list[bytes], bytes]:
    """Return the next `count` units of a decoder configuration record, and the rest of it."""
    found: list[bytes] = []
    while record and len(found) < count:
        end = 2 + int.from_bytes(record[:2])
        found.append(record[2:end])
        record = record[end:]
    return found, record


def escape(payload: bytes) -> bytes:
    """Insert emulation prevention bytes, so that nothing in `payload` reads as a start code."""
    return _NEEDS_ESCAPE.sub(b"\0\0\3", payload)


def unescape(escaped: bytes) -> bytes:
    return escaped.replace(b"\0\0\3", b"\0\0")


class Bits:
    """This reader takes the bits of a NAL unit from the front."""

    def __init__(self, escaped: bytes) -> None:
        payload = unescape(escaped)
        self._value = int.from_bytes(payload)
        self._left = len(payload) * 8

    def take(self, count: int) -> int:
        """Return the next `count` bits as a number, which the standards call u(n)."""
        if count > self._left:
            raise BitstreamError("a header ends too soon: it is damaged, or of another codec")
        self._left -= count
        return self._value >> self._left & (1 << count) - 1

    def unsigned(self) -> int:
        """Return the next Exp-Golomb code, which the standards call ue(v)."""
        zeros = 0
        while not self.take(1):
            zeros += 1
        return (1 << zeros) - 1 + self.take(zeros)

    def signed(self) -> int:
        """Return the next signed Exp-Golomb code, which the standards call se(v)."""
        code = self.unsigned()
        return (code + 1) // 2 if code % 2 else -code // 2
