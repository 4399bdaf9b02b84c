"""This module chooses the frames of one track that a window needs, whatever the container.

Frames are numbered in the order in which they are decoded, and `shown` holds the times at which
they are shown. A cutter reads those times from its container, and writes the frames chosen here.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, auto
from typing import NamedTuple, TypeVar

from corpus_tasks.model.windows import Window

# No codec reorders frames further. Looking no further also confines the harm of one wild timestamp.
REORDER_DEPTH = 16
# Windows are given to the millisecond, so a frame that misses by less still counts.
ROUNDING = 0.001

_Choice = TypeVar("_Choice")


class TrackKind(IntEnum):
    """The kinds of track are listed by how well their keyframes suit as the start of a cut."""

    VIDEO = auto()
    AUDIO = auto()
    SPARSE = auto()  # subtitles and data, whose packets stand alone


class FrameEnd(NamedTuple):
    """A frame end is a place where a track can stop without losing a frame that is shown before."""

    stop: int  # the first frame that is left out
    seconds: float  # when the earliest of the frames that are left out is shown


def moment_at(seconds: float) -> Window:
    """Return a window that is just long enough to hold the frame which is shown at a time."""
    return Window(seconds, seconds + 2 * ROUNDING)


def last_keyframe(latest_first: Iterable[tuple[int, float]], start: float) -> int | None:
    """Return the last keyframe that is shown by `start`, given each one's number and time."""
    return next((number for number, shown in latest_first if shown <= start + ROUNDING), None)


def leading_frames(shown: Sequence[float], keyframe: int, most: int = REORDER_DEPTH - 1) -> range:
    """Return the frames of an open GOP that are stored after its keyframe, but shown before it.

    They refer to the GOP before, so a cut that starts at the keyframe must leave them out.
    """
    stop = keyframe + 1
    while stop < len(shown) and stop <= keyframe + most and shown[stop] < shown[keyframe]:
        stop += 1
    return range(keyframe + 1, stop)


def find_end(shown: Sequence[float], first: int, end: float) -> FrameEnd | None:
    """Return the first place from `end` on where all frames kept are shown before all the rest.

    The result is None if the frames run out first.
    """
    end -= ROUNDING
    for at in range(first + 1, len(shown)):
        if shown[at] >= end:
            resumes = min(shown[at : at + REORDER_DEPTH])
            if resumes >= end and resumes > max(shown[max(at - REORDER_DEPTH, first) : at]):
                return FrameEnd(at, resumes)
    return None


def count_needed(shown: Sequence[int], end: int, reorder_reach: int = 0) -> int:
    """Return how many frames from the first on hold every frame that is shown before `end`.

    Frames that come along and are shown up to `reorder_reach` later get their gaps filled too.
    Unlike `find_end`, this searches all of `shown`, so a frame with a faulty timestamp is kept.
    """

    def count_before(time: int) -> int:
        return max((count for count, frame in enumerate(shown, 1) if frame < time), default=0)

    along = (time for time in shown[: count_before(end)] if time < end + reorder_reach)
    return count_before(max([end, *along]))


def append_or_merge(
    chosen: list[_Choice],
    new: _Choice,
    overlap: Callable[[_Choice, _Choice], bool],
    merge: Callable[[_Choice, _Choice], _Choice],
) -> None:
    """Append `new` to `chosen`, merged with every earlier choice that it overlaps.

    A window grows back to a keyframe, so windows that were apart may come to share frames.
    """
    while chosen and overlap(chosen[-1], new):
        new = merge(chosen.pop(), new)
    chosen.append(new)


def choose_for_windows(
    windows: Iterable[Window],
    choose: Callable[[Window], _Choice],
    overlap: Callable[[_Choice, _Choice], bool],
) -> list[_Choice]:
    """Return a choice for each window. Where two overlap, one is made anew for both windows."""

    def with_choice(window: Window) -> tuple[Window, _Choice]:
        return window, choose(window)

    chosen: list[tuple[Window, _Choice]] = []
    for window in windows:
        append_or_merge(
            chosen,
            with_choice(window),
            lambda earlier, later: overlap(earlier[1], later[1]),
            lambda earlier, later: with_choice(Window(earlier[0].start, later[0].end)),
        )
    return [choice for _, choice in chosen]
