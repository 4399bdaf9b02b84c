"""Shows a set of files to any build, for the tasks that keep no catalog of their own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.errors import Incomplete, Stopped
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.lab import Lab, Specimen


@dataclass
class Observing:
    workspace: Workspace
    blueprint: Blueprint
    seen: dict[str, Observation] = field(default_factory=dict)
    # The runs that did not end by themselves. What that means is for the caller to say.
    incomplete: dict[str, Incomplete] = field(default_factory=dict)

    def observe(self, files: Mapping[str, Specimen], *, fresh: bool = False) -> Work:
        if not files:
            return
        lab = self.workspace.builds.lab(self.blueprint)
        fresh = fresh or self.workspace.always
        jobs = [
            Job(name, file.size, partial(self._observe, lab, name, file, fresh))
            for name, file in files.items()
        ]
        yield Batch("observe", jobs)

    def _observe(self, lab: Lab, name: str, file: Specimen, fresh: bool) -> None:
        try:
            self.seen[name] = self.workspace.executor.call(Lab.observe, lab, file, fresh=fresh)
            self.incomplete.pop(name, None)
        except Stopped:
            raise
        except Incomplete as error:
            self.incomplete[name] = error
