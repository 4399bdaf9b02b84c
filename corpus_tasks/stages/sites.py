"""Locates the defects of a whole collection, and records them as rules."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import RootModel

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.rules_editing import with_regions
from corpus_tasks.model.windows import Site
from corpus_tasks.reduce.aiming import FAULTS, Aim
from corpus_tasks.reduce.locating import timeline_of
from corpus_tasks.stages.entries import Entries
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

_STAGE = "sites"

_Record = RootModel[list[Site]]


def located_sites(workspace: Workspace) -> dict[str, list[Site]]:
    """Return the sites that `locate` last found in each sample, by the sample's hash."""
    stored = workspace.store.current(_STAGE).items()
    return {digest: parse(_Record, result.value, _STAGE).root for digest, result in stored}


@dataclass
class Sites:
    catalog: Entries
    sites: dict[str, list[Site]] = field(default_factory=dict)
    _aims: dict[str, Aim] = field(default_factory=dict)

    def locate(self, only: Collection[str]) -> None:
        """Scan each sample whose findings point at a time, or that is asked for by name."""
        workspace = self.catalog.workspace
        if not self.catalog.has_samples():
            return
        for name in self.catalog.current():
            aim = Aim.of(self.catalog.entry(name))
            if name in only:
                self._aims[name] = replace(aim, topics=aim.topics | FAULTS)
            elif aim.topics and not only:
                self._aims[name] = aim
        if self._aims:
            runner = workspace.builds.runner(workspace.builds.reference)
            sizes = {name: workspace.samples.file(name).size for name in self._aims}
            jobs = [
                Job(name, size, partial(self._scan, runner, name)) for name, size in sizes.items()
            ]
            workspace.jobs.run("locate", jobs)

    def write_rules(self) -> int:
        """Write the sites as regions, beside the user's, and count the samples that gain one."""
        workspace = self.catalog.workspace
        path = workspace.rules_file
        regions = {
            name: self._aims[name].windows(sites)
            for name, sites in sorted(self.sites.items())
            if sites and not workspace.samples.rules.of(name).regions
        }
        if regions:
            # Read anew, since the user may have edited it during the scans.
            content = path.read_bytes() if path.exists() else b""
            edited = with_regions(content, regions, workspace.layout.shown(path))
            write_atomically(path.resolve(), edited)
        return len(regions)

    def _scan(self, runner: SubjectRunner, name: str) -> None:
        workspace, aim = self.catalog.workspace, self._aims[name]
        sample = workspace.samples.file(name)
        timeline = workspace.executor.call(timeline_of, runner, sample, aim.depth)
        self.sites[name] = aim.choose(timeline.sites)
        workspace.store.commit(_STAGE, sample.digest, Result("", render(_Record(self.sites[name]))))
