"""This module finds the order in which pictures are shown. With B-frames it is not as stored.

A slice header gives only the low bits of its picture order count. H.264 (8.2.1.1) and H.265
(8.3.1) recover the rest in the same way, from an earlier picture.
"""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from media_common.nal import BitstreamError

_Parameters = TypeVar("_Parameters")


@dataclass(frozen=True, slots=True, order=True)
class Position:
    """A position is a picture's place in a stream. Positions sort in display order."""

    sequence: int
    count: int


@dataclass(frozen=True, slots=True)
class PictureStart:
    position: Position
    sei_header: bytes
    """This is the NAL header for an SEI that belongs to this picture."""


class Parser(Protocol):
    def read(self, unit: bytes) -> PictureStart | None:
        """Take in the next NAL unit, and describe the picture if the unit is its first slice."""


class OrderCounter:
    def __init__(self) -> None:
        self._sequence = 0
        self._anchor = 0

    def restart(self) -> None:
        """Start a new sequence, all of which is shown after everything before."""
        self._sequence += 1
        self._anchor = 0

    def position(self, low_bits: int, width: int, *, anchors: bool) -> Position:
        """Return the position with these low bits that is nearest the last one that `anchors`."""
        period = 1 << width
        ahead = (low_bits - self._anchor) % period
        count = self._anchor + (ahead - period if ahead > period // 2 else ahead)
        if anchors:
            self._anchor = count
        return Position(self._sequence, count)


def parameters(sets: dict[int, _Parameters], number: int) -> _Parameters:
    if number not in sets:
        raise BitstreamError(
            "a picture comes before its parameter sets: "
            "it does not start at a keyframe, or is of another codec"
        )
    return sets[number]
