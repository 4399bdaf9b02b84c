"""This module turns a track's timestamps into a time that runs on where they start anew."""

# A smaller step back is reordering, or a fault in a few frames.
_RESET_SECONDS = 1.0
_LEAP_SECONDS = 10.0


class RunningClock:
    """A running clock follows one track. It believes a jump only when the next stamp agrees."""

    def __init__(self) -> None:
        self.end = 0.0  # of the last frame, if that is as long as the one before
        self._last: float | None = None
        self._jumped_to: float | None = None
        self._step = 0.0
        self._lost = 0.0

    def read(self, stamp: float) -> float | None:
        """Return the running time at the next stamp, or None if the stamp has just jumped.

        So no cut is made at a jump, and a clip that holds the frame there holds the jump too.
        """
        last = stamp if self._last is None else self._last
        if not -_RESET_SECONDS <= stamp - last <= _LEAP_SECONDS:
            if self._jumped_to is None or stamp < self._jumped_to:
                self._jumped_to = stamp
                return None
            if stamp < last:
                self._lost += last + self._step - self._jumped_to
            last = self._jumped_to
        if 0 < stamp - last <= _LEAP_SECONDS:
            self._step = stamp - last
        self._last, self._jumped_to = stamp, None
        self.end = stamp + self._lost + self._step
        return stamp + self._lost
