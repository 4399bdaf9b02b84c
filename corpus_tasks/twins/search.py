"""Searches for the smallest draft on which the subject does what it does on the sample.

It starts small. Where that fails, it restores what the words of the difference point to, then tries
other damage, and then restores all the rest. Whatever was restored is at last taken back as far as
the gate allows. It does no input or output, so it is tested against imagined subjects.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.reduce.gate import Difference, GateResult, Grade
from corpus_tasks.reduce.trial import OutOfBudget
from corpus_tasks.twins.scale import Scale, Steps, suggested_by
from synthetic import MediaFile

_MORE_DAMAGES = 5


@dataclass(frozen=True, slots=True)
class Trial:
    """One candidate, and what became of it. It has either a verdict or a refusal."""

    recipe: MediaFile | None = None
    file: HashedFile | None = None
    verdict: GateResult | None = None
    refusal: str = ""
    # Whether the subject quotes ffmpeg's errors, and those are what differs.
    has_wrong_damage: bool = False

    @property
    def grade(self) -> Grade:
        return self.verdict.grade if self.verdict else Grade.FAILED

    @property
    def closeness(self) -> tuple[Grade, float]:
        return self.grade, -len(self.verdict.difference) if self.verdict else -math.inf

    @property
    def why(self) -> str:
        """Why it is not an exact twin, or nothing if it is."""
        if not self.verdict:
            return self.refusal
        return in_words(self.verdict.blocking or self.verdict.difference)


# Yields the trial of the draft at a scale. Of a damaged sample, it yields one for each damage.
Trials = Callable[[Scale], Iterator[Trial]]


@dataclass
class Search:
    """One sample's search. `best` is the closest trial, at the smallest scale that gives it."""

    trials: Trials
    steps: Steps

    best: Trial = field(default_factory=Trial)
    scale: Scale = field(default_factory=Scale)
    limit_reached: str = ""
    _started: dict[Scale, Iterator[Trial]] = field(default_factory=dict)

    def run(self) -> None:
        try:
            self._mend()
            for name in self.steps if self.best.grade else ():
                self._take_back(name)
        except OutOfBudget as limit:
            self.limit_reached = str(limit)

    def _mend(self) -> None:
        self.best = self._next(self.scale) or self.best
        if verdict := self.best.verdict:
            self._restore(suggested_by(verdict.difference.words()))
        for _ in range(_MORE_DAMAGES):
            if self.best.grade is Grade.EXACT or not (other := self._next(self.scale)):
                break
            self._keep_if_closer(other, self.scale)
        # Length costs most to build and to run, so it is tried apart. Neither cures wrong damage.
        for names in (self.steps.keys() - {"seconds"}, {"seconds"}, self.steps):
            if not self.best.has_wrong_damage:
                self._restore(names)

    def _restore(self, names: Iterable[str]) -> None:
        scale = _with(self.scale, {name: self.steps[name][-1] for name in names})
        is_due = self.best.grade is not Grade.EXACT and scale not in self._started
        if is_due and (trial := self._next(scale)):
            self._keep_if_closer(trial, scale)

    def _take_back(self, name: str) -> None:
        """Find the lowest step of one field that is as close, trying the very lowest first."""
        values = self.steps[name]
        low, high, place = 0, values.index(getattr(self.scale, name)), 0
        while low < high:
            scale = _with(self.scale, {name: values[place]})
            trial = None if scale in self._started else self._next(scale)
            if trial and trial.closeness >= self.best.closeness:
                self.best, self.scale, high = trial, scale, place
            else:
                low = place + 1
            place = (low + high) // 2

    def _next(self, scale: Scale) -> Trial | None:
        if scale not in self._started:
            self._started[scale] = self.trials(scale)
        return next(self._started[scale], None)

    def _keep_if_closer(self, trial: Trial, scale: Scale) -> None:
        if trial.closeness > self.best.closeness:
            self.best, self.scale = trial, scale


def in_words(difference: Difference) -> str:
    """Return what the gate found, said of a twin."""
    return str(difference).replace("the clip", "the twin")


def _with(scale: Scale, values: dict[str, int]) -> Scale:
    return replace(scale, **values)  # type: ignore[arg-type]
