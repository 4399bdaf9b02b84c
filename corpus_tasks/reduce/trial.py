"""The values that the search and its judge exchange, and the judge's interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.value import Value
from corpus_tasks.model.windows import Site, Window
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.gate import GateResult, Grade


class OutOfBudget(Exception):
    """No further candidate may be judged. The message says which limit was reached."""


class Refusal(StrEnum):
    """Why a candidate cannot be the clip, whatever the gate would say."""

    CANNOT_CUT = "cannot be cut"
    WRONG_CONTENTS = "differs in its contents"
    DAMAGED = "has damage that the sample lacks there"
    TOO_BIG = "is not much smaller than the sample"
    UNANSWERED = "gets no answer from the subject"


@dataclass(frozen=True, slots=True)
class Cut:
    """How a candidate is to be cut: by which method, and keeping which windows."""

    method: Method
    windows: tuple[Window, ...] = ()


@dataclass(frozen=True, slots=True)
class Trial:
    """One candidate, and what became of it."""

    recipe: Cut
    kept: tuple[Window, ...] = ()
    size: int = 0
    digest: str = ""
    observation: Observation | None = None
    verdict: GateResult | None = None
    refusal: Refusal | None = None
    detail: str = ""

    def __str__(self) -> str:
        unit = "bytes" if self.recipe.method is Method.BYTES else "s"
        spans = ", ".join(
            f"{start:.1f}-{end:.1f}" for start, end in self.kept or self.recipe.windows
        )
        return f"{self.recipe.method} of {spans} {unit}: {self.why or 'exact'}"

    @property
    def grade(self) -> Grade:
        return self.verdict.grade if self.verdict else Grade.FAILED

    @property
    def rank(self) -> tuple[Grade, int]:
        """The key by which the best trial is chosen: a closer match beats a smaller clip."""
        return self.grade, -self.size

    @property
    def distance(self) -> float:
        """The number of differences from an exact match. It is infinite if there is no verdict."""
        return len(self.verdict.difference) if self.verdict else float("inf")

    @property
    def is_spoilt_by_its_cuts(self) -> bool:
        """Whether it starts somewhere in mid-stream, lacks no finding, and has a new error."""
        if not any(window.start > 0 for window in self.kept):
            return False
        if not self.verdict:
            return self.refusal is Refusal.DAMAGED
        blocking = self.verdict.blocking
        lacks = blocking.detections_missing | blocking.signatures_missing | blocking.shapes_missing
        return bool(blocking.shapes_extra) and not (lacks or blocking.warnings_missing)

    @property
    def why(self) -> str:
        if self.verdict:
            return str(self.verdict.blocking or self.verdict.difference)
        return ": ".join(filter(None, (self.refusal, self.detail)))


class TrialRecord(Value):
    """A trial as it is kept for people to read."""

    method: Method
    windows: tuple[Window, ...]
    size: int
    outcome: str  # a grade, or "refused"
    why: str

    @classmethod
    def of(cls, trial: Trial) -> "TrialRecord":
        return cls(
            method=trial.recipe.method,
            windows=trial.kept or trial.recipe.windows,
            size=trial.size,
            outcome=trial.grade.name.lower() if trial.verdict else "refused",
            why=trial.why,
        )


@dataclass(frozen=True, slots=True)
class Located:
    """A sample's length, and the sites that a scan found in it."""

    seconds: float  # by the packets, whatever the header claims
    sites: Sequence[Site]
    keyframes: Sequence[float] = ()  # the times at which a cut of its video can start, in order


class Judge(Protocol):
    """The object that does all of the search's input and output."""

    @property
    def scans_cheaply(self) -> bool:
        """Whether the timeline costs little more than a run on a short clip."""

    def timeline(self, depth: Depth) -> Located: ...

    def timeline_for(self, aim: Aim) -> Located:
        """Return the timeline in which to look for this aim's sites."""

    def trial(self, recipe: Cut, *, any_size: bool = False) -> Trial:
        """Cut and judge a candidate, or raise `OutOfBudget`."""
