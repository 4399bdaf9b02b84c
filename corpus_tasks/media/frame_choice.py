"""Which frames of one track a window needs, whatever the container.

Frames are in the order they are decoded, and `shown` holds the times they are shown at.
"""

from collections.abc import Callable, Sequence

# No codec reorders frames further. Looking no further also confines the harm of one wild timestamp.
REORDER_DEPTH = 16
# Windows are given to the millisecond, so a frame that misses by less still counts.
ROUNDING = 0.001


def last_entry(shown: Sequence[float], start: float, is_entry: Callable[[int], bool]) -> int | None:
    """The last frame that decoding can begin with and that is shown by `start`."""
    backwards = reversed(range(len(shown)))
    return next((at for at in backwards if shown[at] <= start and is_entry(at)), None)


def first_exit(shown: Sequence[float], first: int, end: float) -> int | None:
    """The first frame to leave out, such that all before it are shown before all from it on."""
    for at in range(first + 1, len(shown)):
        if shown[at] >= end:
            resumes = resume_time(shown, at)
            if resumes >= end and resumes > max(shown[max(at - REORDER_DEPTH, first) : at]):
                return at
    return None


def resume_time(shown: Sequence[float], at: int) -> float:
    """When the first of the frames from `at` on is shown."""
    return min(shown[at : at + REORDER_DEPTH])


def leading_frames(shown: Sequence[float], entry: int) -> range:
    """The frames of an open GOP that follow its keyframe, but lean on the GOP before."""
    stop = entry + 1
    while stop < min(len(shown), entry + REORDER_DEPTH) and shown[stop] < shown[entry]:
        stop += 1
    return range(entry + 1, stop)
