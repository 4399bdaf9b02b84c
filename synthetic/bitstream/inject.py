"""This module copies a stream while adding messages to its pictures.

Messages are asked for in display order, since that is the order in which a decoder hands them on:
caption text laid out in stored order would come back shuffled. So pictures wait here until their
place is known, as they do in a decoder, and memory holds a few dozen of them at most.
"""

import heapq
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import BinaryIO

from media_common.h264 import H264Parser
from media_common.hevc import HevcParser
from media_common.nal import START_CODE, BitstreamError, CodecName, units
from media_common.picture_order import Parser, PictureStart, Position
from synthetic.bitstream.sei import Messages
from synthetic.errors import BadBitstream

PARSERS: dict[CodecName, Callable[[], Parser]] = {"h264": H264Parser, "hevc": HevcParser}

_REORDER_DEPTH = 32  # Both standards let a decoder hold back 16 frames, each of up to two fields.
_MOST_BYTES_HELD = 1 << 29


@dataclass(slots=True)
class _Picture:
    """A picture is its first slice, and every unit up to the next picture's first slice."""

    start: PictureStart
    data: bytearray = field(default_factory=bytearray)
    shown_as: int | None = None


def inject(source: BinaryIO, sink: BinaryIO, codec: CodecName, *messages: Messages) -> int:
    """Copy Annex B `source` to `sink`, and return the number of pictures in it.

    A message goes just before its picture's first slice, behind the SEI that is already there.
    """
    copied = 0
    try:
        for picture, index in _with_display_index(_pictures(source, sink, PARSERS[codec]())):
            for message_for in messages:
                if message := message_for(index):
                    # The extra zero is required of whichever unit opens an access unit.
                    sink.write(b"\0" + START_CODE + message.unit(picture.start.sei_header))
            sink.write(picture.data)
            copied += 1
    except BitstreamError as error:
        raise BadBitstream(str(error)) from None
    return copied


def _pictures(source: BinaryIO, preamble: BinaryIO, parser: Parser) -> Iterator[_Picture]:
    picture = None
    for unit in units(source):
        if unit.body and (start := parser.read(unit.body)):
            if picture:
                yield picture
            picture = _Picture(start)
        if picture:
            picture.data += unit.lead + unit.body
            _check_held(len(picture.data))
        else:
            preamble.write(unit.lead + unit.body)
    if not picture:
        raise BadBitstream("it has no pictures: it is empty, or of another codec")
    yield picture


def _with_display_index(pictures: Iterator[_Picture]) -> Iterator[tuple[_Picture, int]]:
    """Yield the pictures in their stored order, each with its number in display order."""
    held: deque[_Picture] = deque()
    unplaced: list[tuple[Position, int, _Picture]] = []
    indexes = count()

    def release(keeping: int) -> Iterator[tuple[_Picture, int]]:
        while len(unplaced) > keeping:
            heapq.heappop(unplaced)[-1].shown_as = next(indexes)
        while held and (index := held[0].shown_as) is not None:
            yield held.popleft(), index

    for stored_as, picture in enumerate(pictures):
        held.append(picture)
        _check_held(sum(len(each.data) for each in held))
        heapq.heappush(unplaced, (picture.start.position, stored_as, picture))
        yield from release(keeping=_REORDER_DEPTH)
    yield from release(keeping=0)


def _check_held(size: int) -> None:
    if size > _MOST_BYTES_HELD:
        raise BadBitstream(f"ordering its pictures takes more than {_MOST_BYTES_HELD >> 20} MiB")
