"""Annex B byte streams: NAL units between start codes, and the escapes that keep the two apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

from synthetic.errors import BadBitstream

CodecName = Literal["h264", "hevc"]

START_CODE = b"\0\0\1"
_CHUNK = 1 << 20
_LARGEST_UNIT = 1 << 27  # More than an uncompressed 8K picture.
_NEEDS_ESCAPE = re.compile(rb"\x00\x00(?=[\x00-\x03])")


@dataclass(frozen=True, slots=True)
class Unit:
    """A NAL unit. `lead + body` is exactly what the stream held."""

    lead: bytes
    """The start code, and any zeros before it."""
    body: bytes


def units(source: BinaryIO) -> Iterator[Unit]:
    """Each NAL unit in turn. Only the zeros that may pad a stream's end are dropped."""
    pieces = _between_start_codes(source)
    zeros = next(pieces)
    for piece in pieces:
        body = piece.rstrip(b"\0")
        yield Unit(zeros + START_CODE, body)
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
                raise BadBitstream("it is not an Annex B stream: extract one with ffmpeg -c copy")
        while (end := pending.find(START_CODE, searched)) >= 0:
            yield bytes(pending[:end])
            del pending[: end + len(START_CODE)]
            searched = 0
        if len(pending) > _LARGEST_UNIT:
            raise BadBitstream(f"it has a NAL unit of more than {_LARGEST_UNIT >> 20} MiB")
    yield bytes(pending)


def escape(payload: bytes) -> bytes:
    """Insert emulation prevention bytes, so that nothing in `payload` reads as a start code."""
    return _NEEDS_ESCAPE.sub(b"\0\0\3", payload)


def unescape(escaped: bytes) -> bytes:
    return escaped.replace(b"\0\0\3", b"\0\0")
