"""Finds where a file's clock starts anew, and lets time run on across those places."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

# The splicers of these containers keep counting after a reset, so that each time has one place.
RUNNING_ON = frozenset({"mpegts", "mpeg", "ogg", "flv", "mov,mp4,m4a,3gp,3g2,mj2"})

# A smaller step back is a fault in a few frames.
_RESET_SECONDS = 1.0
# A jump that is undone within this many seconds was a wild timestamp.
_STRAY_SECONDS = 2.0
# Tracks are stored, and decoded, at most this far apart.
_SKEW_SECONDS = 10.0
_MAX_RESETS = 10_000
# A lasting step forward of more than this is a leap.
_LEAP_SECONDS = 10.0
# Where these clocks go back to a minute before the file's start, ffmpeg takes that for a wrap, and
# adds 2^33 ticks. So a step forward of more than half as many was a step back.
HALF_WRAPS = dict.fromkeys(("mpegts", "mpeg"), (1 << 32) / 90_000)


class Reset(NamedTuple):
    """The readings of a clock just before and just after it jumped."""

    before: float
    after: float


class ResetFinder:
    """A collector of the lasting steps back, and the leaps, in one stream's decoding times."""

    def __init__(self, half_wrap: float = math.inf) -> None:
        self.resets: list[Reset] = []
        self.leaps: list[Reset] = []
        self._half_wrap = half_wrap
        self._jump: Reset | None = None
        self._leap: Reset | None = None  # until it has lasted

    def add(self, due: float, actual: float) -> None:
        """Take in a packet's time, beside the time at which the one before it ended."""
        if abs(actual - due) > _RESET_SECONDS:
            self._add_jump(Reset(due, actual))
        elif self._leap and actual - self._leap.after > _STRAY_SECONDS:
            self.leaps.append(self._leap)
            self._leap = None

    def _add_jump(self, jump: Reset) -> None:
        if len(self.resets) + len(self.leaps) >= _MAX_RESETS:
            return
        (due, actual), last, self._jump, self._leap = jump, self._jump, jump, None
        since = due - last.after if last else 0.0
        if last and since <= _STRAY_SECONDS and abs(last.before + since - actual) <= _RESET_SECONDS:
            self._jump = None
            if self._is_back(last):
                self.resets.pop()
        elif self._is_back(jump):
            self.resets.append(jump)
        elif actual - due > _LEAP_SECONDS:
            self._leap = jump

    def _is_back(self, jump: Reset) -> bool:
        return not 0 < jump.after - jump.before < self._half_wrap


class RunningClock:
    """A clock that turns timestamps, in their stored order, into a time that runs on."""

    def __init__(self, resets: Sequence[Reset]) -> None:
        self._offsets = [0.0, *accumulate(before - after for before, after in resets)]
        # These are the running times of the resets.
        self.moments = [each.before + at for each, at in zip(resets, self._offsets, strict=False)]
        self._part, self._now = 0, 0.0

    def time_of(self, second: float) -> float:
        """Return the reading that is nearest to the last, since tracks cross a reset one by one."""
        offsets = self._offsets
        if len(offsets) == 1:
            return second
        parts = range(max(self._part - 1, 0), min(self._part + 2, len(offsets)))
        distance, part = min((abs(second + offsets[each] - self._now), each) for each in parts)
        if distance < _SKEW_SECONDS:
            self._part = part
        self._now = second + offsets[self._part]
        return self._now
