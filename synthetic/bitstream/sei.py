"""This module frames SEI messages, which H.264 and HEVC do alike."""

from collections.abc import Callable
from dataclasses import dataclass

from media_common.nal import escape

REGISTERED_USER_DATA = 4  # ITU-T T.35
_UNREGISTERED_USER_DATA = 5
_PADDING_UUID = b"synthetic filler"
_STOP_BIT = b"\x80"


@dataclass(frozen=True, slots=True)
class Message:
    payload_type: int
    payload: bytes

    def unit(self, header: bytes) -> bytes:
        """Return a NAL unit that holds this message alone."""
        framed = _number(self.payload_type) + _number(len(self.payload)) + self.payload
        return header + escape(framed + _STOP_BIT)


Messages = Callable[[int], Message | None]
"""This function returns a picture's message, if any. Pictures count from 0, in display order."""


def padding(size: int, pictures: range) -> Messages:
    """Return messages of `size` bytes that decoders skip. mkvmerge would drop filler units."""
    message = Message(_UNREGISTERED_USER_DATA, _PADDING_UUID.ljust(size, b"."))
    return lambda picture: message if picture in pictures else None


def _number(value: int) -> bytes:
    return b"\xff" * (value // 255) + bytes([value % 255])
