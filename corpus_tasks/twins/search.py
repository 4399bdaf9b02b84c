"""Searches for the smallest draft on which the subject does what it does on the sample.

It starts small. Where that fails, it restores what the words of the difference point to, then tries
other damage, and then restores all the rest. Whatever was restored is at last taken back as far as
the gate allows. It does no input or output, so it is tested against imagined subjects.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from corpus_tasks.reduce.gate import Grade
from corpus_tasks.reduce.trial import OutOfBudget
from corpus_tasks.twins.candidates import Candidate, Refused
from corpus_tasks.twins.scale import Scale, Steps, suggested_by

_MORE_DAMAGES = 5


@dataclass
class TwinSearch:
    """One sample's search. `best` is the closest candidate, at the smallest scale that gives it."""

    # This yields the draft at a scale. Of a damaged sample, it yields one for each damage.
    candidates: Callable[[Scale], Iterator[Candidate]]
    steps: Steps
    is_damaged: bool

    best: Candidate = field(default_factory=lambda: Refused(""))
    scale: Scale = field(default_factory=Scale)
    limit_reached: str = ""
    _started: dict[Scale, Iterator[Candidate]] = field(default_factory=dict)

    def run(self) -> None:
        try:
            self._mend()
            for name in self.steps if self.best.grade else ():
                self._take_back(name)
        except OutOfBudget as limit:
            self.limit_reached = str(limit)

    def _mend(self) -> None:
        self.best = self._next(self.scale) or self.best
        self._restore(suggested_by(self.best.difference.words()))
        for _ in range(_MORE_DAMAGES):
            if self.best.grade is Grade.EXACT or not (other := self._next(self.scale)):
                break
            self._keep_if_closer(other, self.scale)
        # Length costs most to build and to run, so it is tried apart.
        for names in (self.steps.keys() - {"seconds"}, {"seconds"}, self.steps):
            if not self._has_wrong_damage:
                self._restore(names)

    @property
    def _has_wrong_damage(self) -> bool:
        """Whether a decoder's errors differ. Other damage may cure that, but no larger file."""
        difference = self.best.difference
        errors = difference.shapes_missing | difference.shapes_extra
        return self.is_damaged and any(shape.startswith("[") for shape in errors)

    def _restore(self, names: Iterable[str]) -> None:
        scale = _with(self.scale, {name: self.steps[name][-1] for name in names})
        is_due = self.best.grade is not Grade.EXACT and scale not in self._started
        if is_due and (candidate := self._next(scale)):
            self._keep_if_closer(candidate, scale)

    def _take_back(self, name: str) -> None:
        """Find the lowest step of one field that is as close, trying the two lowest first."""
        values = self.steps[name]
        low, high, place = 0, values.index(getattr(self.scale, name)), 0
        while low < high:
            scale = _with(self.scale, {name: values[place]})
            candidate = None if scale in self._started else self._next(scale)
            if candidate and candidate.closeness >= self.best.closeness:
                self.best, self.scale, high = candidate, scale, place
            else:
                low = place + 1
            place = low if low == 1 else (low + high) // 2

    def _next(self, scale: Scale) -> Candidate | None:
        if scale not in self._started:
            self._started[scale] = self.candidates(scale)
        return next(self._started[scale], None)

    def _keep_if_closer(self, candidate: Candidate, scale: Scale) -> None:
        if candidate.closeness > self.best.closeness:
            self.best, self.scale = candidate, scale


def _with(scale: Scale, values: dict[str, Any]) -> Scale:
    return replace(scale, **values)
