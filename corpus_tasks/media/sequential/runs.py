"""This module chooses the runs of a file that some windows need, whatever the format."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from corpus_tasks.errors import CannotCut
from corpus_tasks.model.windows import Window, merged

_State = TypeVar("_State")


class CutPoint(NamedTuple, Generic[_State]):
    """A cut point is a place where a run can start or stop."""

    offset: int
    seconds: float
    state: _State  # what the format's writer must know of all that comes before


class StopPoint(CutPoint[_State]):
    """A stop point lies between two keyframes, so a run can stop there but cannot start."""


class Run(NamedTuple, Generic[_State]):
    """A run is all that lies between two cut points."""

    start: CutPoint[_State]
    stop: CutPoint[_State]

    @property
    def offsets(self) -> range:
        return range(self.start.offset, self.stop.offset)

    @property
    def window(self) -> Window:
        return Window(self.start.seconds, self.stop.seconds)


class Choice(NamedTuple, Generic[_State]):
    """A choice is the runs to keep, and one run over everything, to compare a header with."""

    runs: list[Run[_State]]
    whole: Run[_State]

    @property
    def is_whole(self) -> bool:
        return self.runs == [self.whole]


def choose_runs(points: Iterable[CutPoint[_State]], windows: Sequence[Window]) -> Choice[_State]:
    """Return the shortest runs that cover the windows. The points begin and end with the file's."""
    runs: list[Run[_State]] = []
    whole: Run[_State] | None = None
    waiting = list(reversed(windows))
    for start, stop in pairwise(_advancing(points)):
        if not (whole and isinstance(start, StopPoint)):
            opening = start
        whole = Run(whole.start if whole else start, stop)
        since, until = round(start.seconds, 3), round(stop.seconds, 3)
        while waiting and waiting[-1].start < since and waiting[-1].end <= since:
            waiting.pop()
        if waiting and waiting[-1].start < until:
            touches = runs and runs[-1].stop.offset >= opening.offset
            runs.append(Run(runs.pop().start if touches else opening, stop))
    if whole is None:
        raise CannotCut("the file has no packets")
    return Choice(runs, whole)


def kept_windows(runs: Iterable[Run[_State]]) -> tuple[Window, ...]:
    """Return the spans that the runs hold. It is an error if there are none."""
    if kept := merged(run.window for run in runs):
        return kept
    raise CannotCut("the file has no packets in the windows")


def _advancing(points: Iterable[CutPoint[_State]]) -> Iterator[CutPoint[_State]]:
    """Yield the points that are later than all before them. The end is never left out."""
    held: CutPoint[_State] | None = None
    point = None
    for point in points:
        if held is None:
            held = point
        elif point.offset > held.offset and round(point.seconds, 3) > round(held.seconds, 3):
            yield held
            held = point
    if held and point:
        yield point._replace(seconds=max(point.seconds, held.seconds))
