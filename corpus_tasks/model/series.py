"""A measure over time, written as one short string, and the ways in which two of them differ.

A value is a whole number of steps from 0 to 63, and is written as one character. The scale of
each measure is here too, since both the measuring and the comparison need it.
"""

import math
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Self

Values = tuple[int | None, ...]  # None where the track has nothing

BIN_SECONDS = 0.1
LEVELS_PER_STEP = 4  # of the 256 levels of Y, U or V
DECIBELS_PER_STEP = 1.5

_DIGITS = string.digits + string.ascii_uppercase + string.ascii_lowercase + "+="
_NOTHING = "."
_QUIETEST_DECIBELS = -90
_LOWEST_HERTZ = 20
# These shifts, in bins, are tried. An encoder's delay moves a track by one bin at most.
_SHIFTS = range(2, 11)
_LEAST_OVERLAP = 6


def level_steps(level: float) -> float:
    """Return a level of Y, U or V in steps."""
    return level / LEVELS_PER_STEP


def motion_steps(levels: float) -> float:
    """Return a change between two pictures in steps: 0 for none, 14 for one level, 32 for ten."""
    return 6 * math.log2(1 + 4 * levels)


def combing_steps(ratio: float) -> float:
    """Return in steps how much more a line differs from the next than from the one after it."""
    return 32 + 16 * math.log2(ratio)


def loudness_steps(power: float) -> float:
    """Return a sound's power in steps, where a power of 1 is full scale."""
    return (10 * math.log10(power) - _QUIETEST_DECIBELS) / DECIBELS_PER_STEP if power else 0


def pitch_steps(hertz: float) -> float:
    """Return a frequency in steps, of which an octave has eight."""
    return 8 * math.log2(max(hertz / _LOWEST_HERTZ, 1))


def rounded(steps: Iterable[float | None]) -> Values:
    """Return each number as the nearest whole step from 0 to 63."""
    top = len(_DIGITS) - 1
    return tuple(None if step is None else round(min(max(step, 0), top)) for step in steps)


def as_text(steps: Iterable[float | None]) -> str:
    """Return a string with one character for each number."""
    text = "".join(_NOTHING if value is None else _DIGITS[value] for value in rounded(steps))
    return text.rstrip(_NOTHING)


def from_text(text: str) -> Values:
    """Return the values that `as_text` wrote."""
    return tuple(_DIGITS.index(digit) if digit in _DIGITS else None for digit in text)


def known(values: Iterable[int | None]) -> list[int]:
    """Return the values that are not None."""
    return [value for value in values if value is not None]


@dataclass(frozen=True, slots=True)
class Series:
    """A measure over time: windows in bins of `BIN_SECONDS`, and a long track's coarse overview."""

    windows: tuple[Values, ...]
    overview: Values = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        windows, _, overview = text.partition("|")
        return cls(tuple(map(from_text, windows.split(" "))), from_text(overview))

    def __str__(self) -> str:
        windows = " ".join(map(as_text, self.windows)).rstrip()
        return f"{windows}|{as_text(self.overview)}".rstrip("|")

    def values(self) -> list[int]:
        """Return all known values, in no meaningful order."""
        return known(value for part in (*self.windows, self.overview) for value in part)


def paired_parts(old: Series, new: Series) -> list[list[tuple[int, int]]]:
    """Return, for each window and the overview, the two values of each bin that both have."""
    parts = (*zip(old.windows, new.windows, strict=False), (old.overview, new.overview))
    return [shared for before, after in parts if (shared := both(before, after))]


def both(old: Values, new: Values) -> list[tuple[int, int]]:
    """Return the old and the new value of each place that both have."""
    return [(a, b) for a, b in zip(old, new, strict=False) if a is not None and b is not None]


def falls_somewhere(old: Series, new: Series, is_fall: Callable[[int, int], bool]) -> bool:
    """Return whether `new` lies below `old` for 0.2 s or more, even if either moves by a bin."""
    windows = zip(old.windows, new.windows, strict=False)
    return any(_falls(old.overview, new.overview, is_fall)) or any(
        any(map(all, pairwise(_falls(before, after, is_fall)))) for before, after in windows
    )


def _falls(old: Values, new: Values, is_fall: Callable[[int, int], bool]) -> Iterator[bool]:
    for at, (before, after) in enumerate(zip(old, new, strict=False)):
        if before is not None and after is not None:
            near = slice(max(at - 1, 0), at + 2)
            yield is_fall(min(known(old[near])), after) or is_fall(before, max(known(new[near])))


def shift(old: Series, new: Series, noise: float) -> float:
    """Return by how many seconds `new` comes later than `old`, or 0 if no shift explains it.

    `noise` is the mean difference, in steps, that two encodes of the same thing may have.
    """
    for before, after in zip(old.windows, new.windows, strict=False):
        # The bins at both ends hold an encoder's delay and padding.
        if bins := _shift_in_bins(before[1:-1], after[1:-1], noise):
            return round(bins * BIN_SECONDS, 1)
    return 0


def _shift_in_bins(old: Values, new: Values, noise: float) -> int:
    fits = []
    for bins in (sign * size for size in _SHIFTS for sign in (1, -1)):
        places = range(max(bins, 0), min(len(new), len(old) + bins))
        moved, unmoved = _distance(old, new, places, bins), _distance(old, new, places, 0)
        nudged = min(_distance(old, new, places, by) for by in (-1, 1))
        if noise < unmoved < math.inf and 2.5 * moved < unmoved and 1.3 * moved < nudged:
            fits.append((moved, abs(bins), bins))
    return min(fits)[-1] if fits else 0


def _distance(old: Values, new: Values, places: Sequence[int], bins: int) -> float:
    earlier = tuple(old[at - bins] if 0 <= at - bins < len(old) else None for at in places)
    shared = both(earlier, tuple(new[at] for at in places))
    if len(shared) < max(_LEAST_OVERLAP, len(known(new)) / 2):
        return math.inf
    return fmean(abs(before - after) for before, after in shared)
