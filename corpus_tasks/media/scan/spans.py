"""Turns a stream of moments into the few longest spans that they form."""

import heapq

from corpus_tasks.model.windows import Window

# Each topic and label keeps this many sites. A cutter needs one good one, and a few to fall back
# on.
MAX_SITES = 20
# Frames of one kind that are further apart than this many seconds belong to different spans.
MAX_GAP = 0.5


class Spans:
    """A collector of spans, each with `min_moments` or more moments at most `gap` seconds apart."""

    def __init__(self, gap: float, min_moments: int = 1) -> None:
        self._gap, self._min_moments = gap, min_moments
        self._longest: list[Window] = []
        self._start = self._end = 0.0
        self._moments = 0

    def add(self, second: float) -> None:
        if not 0 <= second - self._end <= self._gap:
            self.interrupt()
        if not self._moments:
            self._start = second
        self._end = second
        self._moments += 1

    def interrupt(self) -> None:
        if self._moments >= self._min_moments:
            spans = [*self._longest, Window(self._start, self._end)]
            self._longest = heapq.nlargest(MAX_SITES, spans, key=lambda span: span.seconds)
        self._moments = 0

    def finish(self) -> tuple[Window, ...]:
        """Return the longest spans, in order of time."""
        self.interrupt()
        return tuple(sorted(self._longest))
