"""This module reads the tags of an FLV file, those of Enhanced RTMP included."""

import re
from enum import Enum, auto
from typing import NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.walking import Syntax

AUDIO, VIDEO, SCRIPT = 8, 9, 18
HEADER_SIZE, TRAILER_SIZE = 11, 4

# A type, a size, a time, and a stream id that is always zero.
_START = re.compile(rb"[\x08\x09\x12].{7}\0\0\0", re.DOTALL)
_AAC, _ENHANCED_AUDIO = 10, 9
_CODECS_WITH_HEADERS = {7, 9, 12}  # H.264, MPEG-4 and HEVC
_KEYFRAME, _COMMAND = 1, 5
_MULTITRACK = {AUDIO: 5, VIDEO: 6}


class Role(Enum):
    """A role says what a tag is for. A decoder needs the latest tag of each role but two."""

    FRAME = auto()
    OTHER = auto()
    SEQUENCE_HEADER = auto()
    DESCRIPTION = auto()  # of the colours, or of the channels


_ROLES = {0: Role.SEQUENCE_HEADER, 1: Role.FRAME}
_ENHANCED_ROLES = {
    AUDIO: _ROLES | {4: Role.DESCRIPTION},
    VIDEO: _ROLES | {3: Role.FRAME, 4: Role.DESCRIPTION, 5: Role.SEQUENCE_HEADER},
}


class Tag(NamedTuple):
    """A tag is one frame, header or script. Its times are in milliseconds."""

    offset: int
    stop: int
    time: int
    kind: int
    role: Role = Role.OTHER
    number: int = 0  # among the tracks of its kind
    is_key: bool = False
    delay: int = 0  # from its decoding until it is shown

    @property
    def track(self) -> tuple[int, int]:
        return self.kind, self.number

    def timed(self, time: int) -> tuple[range, bytes]:
        """Return the edit that gives the tag another time, whose highest byte is stored last."""
        stored = (time & 0xFFFFFFFF).to_bytes(4)
        return range(self.offset + 4, self.offset + 8), stored[1:] + stored[:1]


def _parse(reader: FileReader, offset: int) -> Tag | None:
    data = reader.read(offset, HEADER_SIZE + 8)
    if not _START.match(data):
        return None
    size, time = int.from_bytes(data[1:4]), int.from_bytes(data[7:8] + data[4:7])
    tag = Tag(offset, offset + HEADER_SIZE + size + TRAILER_SIZE, time, data[0])
    if tag.kind == SCRIPT or size < 2:
        return tag
    body = data[HEADER_SIZE:].ljust(8, b"\0")
    return _audio(tag, body) if tag.kind == AUDIO else _video(tag, body)


def _audio(tag: Tag, body: bytes) -> Tag:
    if body[0] >> 4 == _ENHANCED_AUDIO:
        return _enhanced(tag, body)
    return tag._replace(
        role=_ROLES.get(body[1], Role.OTHER) if body[0] >> 4 == _AAC else Role.FRAME
    )


def _video(tag: Tag, body: bytes) -> Tag:
    frame_type = body[0] >> 4 & 7
    role, delay = Role.OTHER if frame_type == _COMMAND else Role.FRAME, b""
    if body[0] & 0x80:
        tag = _enhanced(tag, body)
        role = tag.role
        if body[0] & 15 == 1 and body[1:5] in (b"avc1", b"hvc1"):
            delay = body[5:8]
    elif role is Role.FRAME and body[0] & 15 in _CODECS_WITH_HEADERS:
        role, delay = _ROLES.get(body[1], Role.OTHER), body[2:5]
    is_key = frame_type == _KEYFRAME
    return tag._replace(role=role, is_key=is_key, delay=int.from_bytes(delay, signed=True))


def _enhanced(tag: Tag, body: bytes) -> Tag:
    packet_type, number = body[0] & 15, 0
    if packet_type == _MULTITRACK[tag.kind]:
        packet_type, number = body[1] & 15, body[6]
    return tag._replace(role=_ENHANCED_ROLES[tag.kind].get(packet_type, Role.OTHER), number=number)


def _repeats_its_size(reader: FileReader, tag: Tag) -> bool:
    trailer = tag.stop - TRAILER_SIZE
    return int.from_bytes(reader.read(trailer, TRAILER_SIZE)) == trailer - tag.offset


TAGS = Syntax(_START, _parse, _repeats_its_size)
