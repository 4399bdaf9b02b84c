"""The search for one file's first changed build. It runs nothing, and knows builds by their places.

The first build is what the others are held against. If the last has not been tried, "no build has
changed" is one more possible answer, so that N builds never cost more than log2(N) further runs.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple


class Mark(Enum):
    SAME = auto()
    CHANGED = auto()
    SKIPPED = auto()  # it cannot run, or cannot tell


class Bounds(NamedTuple):
    """The places between which the change lies."""

    same: int  # the last build that does what the first does, before any that has changed
    changed: int  # the first that is known to have changed, or else the number of builds


def bounds_of(marks: Mapping[int, Mark], count: int) -> Bounds:
    changed = min((place for place, mark in marks.items() if mark is Mark.CHANGED), default=count)
    same = (place for place, mark in marks.items() if mark is Mark.SAME and place < changed)
    return Bounds(max(same, default=0), changed)


def next_place(marks: Mapping[int, Mark], count: int, *, lean_late: bool = False) -> int | None:
    """Return the build to try next, or None if no other can narrow the bounds.

    Of two in the middle it is the earlier, which makes the way to the first build the shortest.
    """
    same, changed = bounds_of(marks, count)
    untried = [place for place in range(same + 1, changed) if place not in marks]
    return untried[(len(untried) - (not lean_late)) // 2] if untried else None
