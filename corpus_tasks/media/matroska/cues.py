"""This module looks up times in the Cues without reading them all.

Cue points are in order of time but differ in length, so the search halves the bytes and picks up
the next point by its look. An answer is only ever a hint: callers check the cluster that it names.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from corpus_tasks.media.matroska.ebml import Element, Id
from corpus_tasks.media.matroska.segment import Segment

_POINT_START = re.compile(re.escape(bytes([Id.CUE_POINT])))
# Halving stops at this many bytes, which hold a few points.
_SEARCH_BYTES = 256
_POINTS_TRIED = 16


class CuePoint(NamedTuple):
    """A cue point's time, and the cluster that it names."""

    element: Element
    time: int
    cluster: int  # offset in the file


@dataclass(frozen=True, slots=True)
class Cues:
    """A Cues element that is searched where it lies in the file."""

    segment: Segment
    element: Element

    def usable(self) -> bool:
        """Return whether the cues lead to clusters at all. Single points may still be wrong."""
        first = islice(self._points(self.element.body), _POINTS_TRIED)
        return any(self.segment.has_cluster_at(point.cluster) for point in first)

    def around(self, time: float) -> Iterator[CuePoint]:
        """Return the cue points from a little before `time` on."""
        low, high = self.element.body, self.element.end
        while high - low > _SEARCH_BYTES:
            middle = (low + high) // 2
            point = self._point_after(middle, high)
            if point and point.time < time:
                low = point.element.start
            else:
                high = middle
        return self._points(low)

    def cluster_before(self, time: float) -> int | None:
        """Return the offset of the latest cued cluster that starts by `time`."""
        earlier = takewhile(lambda point: point.time <= time, self.around(time))
        hints = reversed(deque(earlier, _POINTS_TRIED))
        clusters = filter(None, (self.segment.cluster_at(point.cluster) for point in hints))
        return next((found.span.start for found in clusters if found.time <= time), None)

    def _points(self, start: int) -> Iterator[CuePoint]:
        return filter(None, map(self._point, self.segment.source.elements(start, self.element.end)))

    def _point_after(self, start: int, end: int) -> CuePoint | None:
        source = self.segment.source
        for match in _POINT_START.finditer(source.read(start, min(_SEARCH_BYTES, end - start))):
            found = source.element(start + match.start())
            if found and found.end <= self.element.end and (point := self._point(found)):
                return point
        return None

    def _point(self, element: Element) -> CuePoint | None:
        source = self.segment.source
        first = source.element(source.content_start(element))
        if element.id != Id.CUE_POINT or not first:
            return None
        if first.id not in (Id.CUE_TIME, Id.CUE_TRACK_POSITIONS):
            return None
        time = source.field(element, Id.CUE_TIME)
        positions = source.child(element, Id.CUE_TRACK_POSITIONS)
        cluster = source.field(positions, Id.CUE_CLUSTER_POSITION) if positions else None
        if time is None or cluster is None:
            return None
        return CuePoint(element, time, self.segment.element.body + cluster)
