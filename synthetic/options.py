"""These values give size, length and time. Recipes leave them open, and so serve every scale."""

import re
from dataclasses import dataclass

from synthetic.errors import BadRecipe

FRAME_RATE = 24
SMALL = (320, 180)
UHD = (3840, 2160)
_SMALLEST_SIDE = 64  # One HEVC coding tree unit.
_LARGEST_SIDE = 8192


@dataclass(frozen=True, slots=True)
class Share:
    """A share is a time given as a part of the file's length. `Share(0.5)` is the middle."""

    of_length: float


START, MIDDLE, END = Share(0), Share(0.5), Share(1)

Time = float | Share
"""A time is a number of seconds, or a `Share`."""


@dataclass(frozen=True, slots=True)
class Span:
    """A span is the time from `start` up to `end`. `Span()` is the whole file."""

    start: Time = START
    end: Time = END


@dataclass(frozen=True, slots=True)
class Options:
    """The options are the picture's width and height, and the file's length."""

    size: tuple[int, int] = SMALL
    seconds: int = 4

    def __post_init__(self) -> None:
        if any(side % 2 or not _SMALLEST_SIDE <= side <= _LARGEST_SIDE for side in self.size):
            raise BadRecipe(
                f"the size {self.size[0]}x{self.size[1]} cannot be encoded: "
                f"give even numbers from {_SMALLEST_SIDE} to {_LARGEST_SIDE}"
            )
        if not isinstance(self.seconds, int) or self.seconds < 1:
            raise BadRecipe(f"the length must be whole seconds, 1 or more, not {self.seconds}")

    def second(self, time: Time) -> float:
        """Return `time` in seconds. One outside the file is refused, as no defect fits there."""
        second = time.of_length * self.seconds if isinstance(time, Share) else time
        if not 0 <= second <= self.seconds:
            raise BadRecipe(f"second {second:g} is outside a file of {self.seconds} s")
        return second

    def ticks(self, span: Span, per_second: int) -> range:
        """Return the frames, or the whole seconds, that `span` covers."""
        start, end = self.second(span.start), self.second(span.end)
        ticks = range(int(start * per_second), int(end * per_second))
        if not ticks:
            raise BadRecipe(f"the span from {start:g} s to {end:g} s is too short to hold anything")
        return ticks


def read_size(text: str) -> tuple[int, int]:
    """Return the width and height that a text such as "4k" or "640x360" stands for."""
    if text.lower() == "4k":
        return UHD
    if match := re.fullmatch(r"(\d{1,9})x(\d{1,9})", text):
        return int(match[1]), int(match[2])
    raise BadRecipe(f"{text!r} is neither 4k nor a size like 640x360")
