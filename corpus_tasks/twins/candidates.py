"""What can become of a candidate for a twin: the gate judges it, or it is refused before that."""

import math
from dataclasses import dataclass

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.reduce.gate import Difference, GateResult, Grade


@dataclass(frozen=True, slots=True)
class Judged:
    """A candidate on which the subject has run."""

    file: HashedFile
    recipe: bytes  # as JSON
    verdict: GateResult

    @property
    def grade(self) -> Grade:
        return self.verdict.grade

    @property
    def difference(self) -> Difference:
        return self.verdict.difference

    @property
    def closeness(self) -> tuple[Grade, float]:
        return self.grade, -len(self.difference)

    @property
    def why(self) -> str:
        """Why it is not an exact twin, or nothing if it is."""
        return in_words(self.verdict.blocking or self.difference)


@dataclass(frozen=True, slots=True)
class Refused:
    """A candidate that cannot be built, or cannot be the twin whatever the gate would say."""

    why: str

    grade = Grade.FAILED
    difference = Difference()
    closeness = (Grade.FAILED, -math.inf)


Candidate = Judged | Refused


def in_words(difference: Difference) -> str:
    """Return what the gate found, said of a twin."""
    return str(difference).replace("the clip", "the twin")
