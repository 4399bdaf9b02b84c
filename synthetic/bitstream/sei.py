"""SEI messages, whose framing H.264 and HEVC share."""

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
        """A NAL unit that holds this message alone."""
        framed = _number(self.payload_type) + _number(len(self.payload)) + self.payload
        return header + escape(framed + _STOP_BIT)


Messages = Callable[[int], Message | None]
"""The message for a picture, if it gets one. Pictures count from 0, in display order."""


def padding(size: int, pictures: range) -> Messages:
    """`size` bytes that decoders skip. Filler NAL units would do, but mkvmerge drops them."""
    message = Message(_UNREGISTERED_USER_DATA, _PADDING_UUID.ljust(size, b"."))
    return lambda picture: message if picture in pictures else None


def _number(value: int) -> bytes:
    return b"\xff" * (value // 255) + bytes([value % 255])
