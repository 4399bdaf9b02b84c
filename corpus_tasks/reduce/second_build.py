"""Judges a candidate under a second build too, which changed the sample but not its clip."""

from dataclasses import dataclass

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.differences import changes_between
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.gate import Difference, GateResult, Grade
from corpus_tasks.subjects.runner import SubjectRunner


@dataclass(frozen=True, slots=True)
class SecondBuild:
    """Another build than the reference build, and what it does to the sample."""

    runner: SubjectRunner
    on_sample: Observation

    def objection(
        self, sample: Observation, clip: Observation, file: HashedFile
    ) -> GateResult | None:
        """Return a failure, unless this build changes the clip as it changes the sample."""
        wanted = changes_between(sample, self.on_sample).decisions
        if changes_between(clip, self.runner.observe(file)).decisions.shows(wanted):
            return None
        lack = f"only the sample changes under {self.runner.build.label} ({wanted})"
        difference = Difference(outcome=frozenset({lack}))
        return GateResult(Grade.FAILED, difference, difference)
