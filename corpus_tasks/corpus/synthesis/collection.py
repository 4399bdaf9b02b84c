"""Keeps synthetic/ and its catalog up to date.

The catalog tells what the reference build does to the files that are there. A proof is only a
comparison with such an entry, so it is made anew on every run, and can never be stale.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.corpus.cataloguing import observe_entry
from corpus_tasks.corpus.headings import publish_catalog
from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.samples import OUR_FILES
from corpus_tasks.corpus.staleness import key_from, staleness
from corpus_tasks.corpus.synthesis.fixtures import Fixtures
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import Entry, parse, render_entry
from corpus_tasks.model.layout import CATALOG
from corpus_tasks.subjects.lab import Lab, Specimen

STAGE = "fixture entry"


@dataclass
class SyntheticCollection:
    fixtures: Fixtures
    # The fixtures that this run has brought up to date.
    entries: dict[str, Entry] = field(default_factory=dict)

    def synthesize(self, names: Collection[str]) -> Work:
        """Build these fixtures, put them into synthetic/, and observe them."""
        yield from self.fixtures.build(names)
        built = filter(self.fixtures.is_built, names)
        yield from self._update({name: self.fixtures.specimen(name) for name in built})

    def catalog(self) -> Work:
        """Observe the fixtures as they are."""
        yield from self._update(self._present())

    def remove_unknown(self) -> list[str]:
        """Delete what was written for fixtures that no recipe names any more."""
        claimed = OUR_FILES | {fixture.file_name for fixture in self.fixtures.known.values()}
        return _remove_own(self._workspace, sparing=claimed)

    def _update(self, files: Mapping[str, Specimen]) -> Work:
        workspace, jobs = self._workspace, []
        for name, file in files.items():
            last = self._results.get(file.name)
            stale = staleness(name, self._key(file), last, (), always=workspace.always)
            if last and not stale and self._is_in_place(name, file):
                self.entries[name] = parse(Entry, last.value, name)
            else:
                lab, fresh = workspace.builds.lab(workspace.builds.reference), stale and stale.fresh
                jobs.append(
                    Job(name, file.size, partial(self._enter, lab, name, file, bool(fresh)))
                )
        yield Batch("observe", jobs)
        self._publish()

    def _is_in_place(self, name: str, file: Specimen) -> bool:
        return self._workspace.memory.digest(self.fixtures.place(name)) == file.digest

    def _enter(self, lab: Lab, name: str, file: Specimen, fresh: bool) -> None:
        workspace, place = self._workspace, self.fixtures.place(name)
        if file.path != place:
            workspace.outputs.install(place, file)
            workspace.outputs.adopt(place, file.digest)
        entry = workspace.executor.call(observe_entry, lab, file.name, file, fresh)
        if raw := lab.raw(file):
            workspace.builds.reference.learn_introduction(raw)
        self._results[file.name] = Result(self._key(file), render_entry(entry))
        workspace.store.commit(STAGE, file.name, self._results[file.name])
        self.entries[name] = entry

    def _publish(self) -> None:
        texts, unfinished = [], {}
        for file in sorted(self._present().values(), key=lambda file: file.name):
            if (result := self._results.get(file.name)) and result.key == self._key(file):
                texts.append(result.value)
            else:
                unfinished[file.name] = "not observed yet"
        if texts or unfinished:
            path = catalog_path(self._workspace)
            publish_catalog(self._workspace, path, "synthetic", texts, unfinished)

    def _present(self) -> dict[str, Specimen]:
        memory = self._workspace.memory
        places = {name: self.fixtures.place(name) for name in self.fixtures.present()}
        return {
            name: Specimen(place, place.name, digest, memory.survey.note(place))
            for name, place in places.items()
            if (digest := memory.digest(place))
        }

    def _key(self, file: Specimen) -> str:
        return key_from(file.digest, *self._workspace.builds.reference.key_parts)

    @cached_property
    def _results(self) -> dict[str, Result]:
        return self._workspace.store.current(STAGE)

    @property
    def _workspace(self) -> Workspace:
        return self.fixtures.workspace


def catalog_path(workspace: Workspace) -> Path:
    return workspace.layout.synthetic / CATALOG


def remove_fixtures(workspace: Workspace) -> list[str]:
    """Delete the fixtures and the catalog that this program wrote. The baseline stays."""
    return _remove_own(workspace, sparing=OUR_FILES - {CATALOG})


def _remove_own(workspace: Workspace, sparing: Collection[str]) -> list[str]:
    tree = workspace.memory.survey.tree(workspace.layout.synthetic)
    names = sorted(name for name in tree.files if name not in sparing)
    return workspace.outputs.remove_own([tree.folder / name for name in names])
