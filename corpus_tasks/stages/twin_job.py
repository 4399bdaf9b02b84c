"""Finds one sample's twin, and prefers a file that is in twins/ to a new one.

Other versions of the tools build other bytes from the same recipe. A committed twin that still
passes the gate is therefore kept, so that git and the baseline see no change.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from corpus_tasks.engine.executor import Executor
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.making import make_twin, prove_twin
from corpus_tasks.twins.request import NoTwin, Twin, TwinRequest


class PresentTwin(NamedTuple):
    """A twin that is in twins/."""

    file: HashedFile
    recipe: bytes


@dataclass(frozen=True, slots=True)
class TwinJob:
    executor: Executor
    runner: SubjectRunner
    present: Mapping[str, PresentTwin]  # by name
    last: str  # the name of the twin to try before any search, or ""

    def run(self, request: TwinRequest) -> Twin | NoTwin:
        if self.last in self.present and (kept := self._prove(request, self.last)):
            return kept
        made = self.executor.call(make_twin, self.runner, request)
        if isinstance(made, NoTwin) or made.file.name in self.present:
            return made
        alike = (name for name, twin in self.present.items() if twin.recipe == made.recipe)
        proved = (self._prove(request, name) for name in alike if name != self.last)
        return next((twin for twin in proved if twin and twin.grade >= made.grade), made)

    def _prove(self, request: TwinRequest, name: str) -> Twin | None:
        proved = self.executor.call(prove_twin, self.runner, request, *self.present[name])
        return proved if isinstance(proved, Twin) else None
