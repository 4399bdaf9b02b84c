"""Times and places in a file that has no index, from a few readings of the lead track's clock.

Time is the clock's, counted from the first timestamp and on through every wrap. Where the clock is
set back, as between two recordings, time carries on, so that each time has one place.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from corpus_tasks.media.transport.clock import read_stamps, seconds_between, ticks_between
from corpus_tasks.media.transport.head import Head
from corpus_tasks.media.transport.packets import Source

_SOUNDINGS = 16
# A reading is given up after this many bytes without a frame of the lead track.
_REACH = 8 << 20
# Bisecting further would read more than it saves.
_NEAR = 1 << 16
# A smaller step back is a fault in a few frames, and no new start of the clock.
_RESET_SECONDS = 1.0
_TYPICAL_FRAME_SECONDS = 0.04


class _Reading(NamedTuple):
    offset: int
    dts: int


class Anchor(NamedTuple):
    """One reading of a clock, and the time it stands for."""

    ticks: int
    seconds: float

    def time_of(self, ticks: int) -> float:
        return self.seconds + seconds_between(self.ticks, ticks)


class Timeline:
    def __init__(self, source: Source, head: Head) -> None:
        self._source, self._pid = source, head.lead.pid
        self._offsets = [0]
        self._anchors = [Anchor(head.origin, 0)]
        last = _Reading(head.lead.offset, head.lead.stamps.dts)
        for offset in self._sounding_places():
            if (reading := self._reading(offset)) and reading.offset > last.offset:
                self._extend(last, reading)
                last = reading
        self.known_until = self.time_of(*last)

    def time_of(self, offset: int, ticks: int) -> float:
        """The time of a timestamp of the lead track, found at `offset`."""
        return self._anchors[bisect_right(self._offsets, offset) - 1].time_of(ticks)

    def offset_before(self, seconds: float) -> int:
        """A place shortly before the lead track reaches a time."""
        low, high = 0, self._source.length if seconds > 0 else 0
        while high - low > _NEAR:
            middle = (low + high) // 2
            if (reading := self._reading(middle)) and self.time_of(*reading) <= seconds:
                low = middle
            else:
                high = middle
        return low

    def _sounding_places(self) -> Iterator[int]:
        length = self._source.length
        yield from (length * part // _SOUNDINGS for part in range(1, _SOUNDINGS))
        yield from (length - back for back in (1 << 22, 1 << 19, 1 << 16) if back < length)

    def _extend(self, last: _Reading, reading: _Reading) -> None:
        if _is_reset(last, reading):
            before, after = self._find_reset(last, reading)
            self._anchor(after, self.time_of(*before) + _TYPICAL_FRAME_SECONDS)
        self._anchor(reading, self.time_of(*reading))

    def _anchor(self, reading: _Reading, seconds: float) -> None:
        self._offsets.append(reading.offset)
        self._anchors.append(Anchor(reading.dts, seconds))

    def _find_reset(self, before: _Reading, after: _Reading) -> tuple[_Reading, _Reading]:
        while (middle := self._reading((before.offset + after.offset) // 2)) and (
            before.offset < middle.offset < after.offset
        ):
            before, after = (before, middle) if _is_reset(before, middle) else (middle, after)
        steps = pairwise(self._readings(before.offset, after.offset + 1))
        return next((step for step in steps if _is_reset(*step)), (before, after))

    def _reading(self, offset: int) -> _Reading | None:
        """The middle one of the next three, so that one wild timestamp misleads nobody."""
        found = list(islice(self._readings(offset, offset + _REACH), 3))
        if not found:
            return None
        return sorted(found, key=lambda one: ticks_between(found[0].dts, one.dts))[len(found) // 2]

    def _readings(self, start: int, stop: int) -> Iterator[_Reading]:
        for packet in self._source.packets(start, stop):
            is_start = packet.pid == self._pid and packet.starts_unit
            if is_start and (stamps := read_stamps(packet.payload)):
                yield _Reading(packet.offset, stamps.dts)


def _is_reset(earlier: _Reading, later: _Reading) -> bool:
    return seconds_between(earlier.dts, later.dts) < -_RESET_SECONDS
