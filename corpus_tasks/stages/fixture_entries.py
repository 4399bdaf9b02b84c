"""Keeps synthetic/ and its catalog up to date.

The catalog tells what the reference build does to the files that are there. A proof is only a
comparison with such an entry, so it is made anew on every run, and can never be stale.
"""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import Entry, parse, render_entry
from corpus_tasks.model.layout import CATALOG
from corpus_tasks.stages.entries import observe_entry
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.stages.rerunning import observe_expecting
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from, publish_catalog
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.samples import OUR_FILES
from corpus_tasks.workspace.workspace import Workspace


class FixtureEntries(Stage):
    """What the reference build does to each fixture, which is put into synthetic/ on the way."""

    name = "fixture entry"
    verb = "observe"

    def __init__(self, fixtures: Fixtures) -> None:
        super().__init__(fixtures.workspace)
        self.fixtures = fixtures
        self._files: Mapping[str, HashedFile] = {}

    def keys(self) -> dict[str, str]:
        build = self.workspace.builds.reference.key_parts if self._files else ()
        return {n: key_from(key_of(at.digest, at.name), *build) for n, at in self._files.items()}

    def damage(self, name: str, last: Result) -> Stale | None:
        there = self.workspace.file_cache.digest(self.fixtures.place(name))
        return (
            None
            if there == self._files[name].digest
            else Stale(name, last.key, "its file is missing")
        )

    def work(self, stale: Stale) -> Work:
        runner, file = (
            self.workspace.builds.runner(self.workspace.builds.reference),
            self._files[stale.name],
        )
        return Work(partial(self._enter, runner, stale, file), file.size)

    def synthesize(self, names: Collection[str]) -> dict[str, Entry]:
        """Build these fixtures, put them into synthetic/, and return their entries."""
        self.fixtures.build(names)
        built = self.fixtures.built
        return self._update({name: built[name] for name in names if name in built})

    def catalog(self) -> dict[str, Entry]:
        """Observe the fixtures as they are, and return their entries."""
        return self._update(self._present())

    def due(self, names: Collection[str]) -> list[Stale]:
        """Return those of these fixtures that `synthesize` would work on."""
        unbuilt = {stale.name: stale for stale in self.fixtures.stale(names)}
        self.fixtures.build(name for name in names if name not in unbuilt)  # That only finds them.
        self._files = {name: self.fixtures.built[name] for name in names if name not in unbuilt}
        return [*unbuilt.values(), *self.stale()]

    def remove_unknown(self) -> list[str]:
        """Delete what was written for fixtures that no recipe names any more."""
        claimed = OUR_FILES | {fixture.file_name for fixture in self.fixtures.known.values()}
        return _remove_own(self.workspace, sparing=claimed)

    def _update(self, files: Mapping[str, HashedFile]) -> dict[str, Entry]:
        self._files = files
        stale = self.stale()
        self.run(stale)
        done = files.keys() - ({each.name for each in stale} - self.made)
        self._publish()
        return {name: parse(Entry, self.results[name].value, name) for name in sorted(done)}

    def _enter(self, runner: SubjectRunner, stale: Stale, file: HashedFile) -> Result:
        workspace, place = self.workspace, self.fixtures.place(stale.name)
        if file.path != place:
            workspace.writer.install(place, file)
            workspace.writer.adopt(place, file.digest)
        entry = observe_expecting(
            workspace.executor,
            partial(observe_entry, name=file.name, file=file, fresh=stale.fresh),
            runner,
            file,
            lambda seen: not self.fixtures.mismatch(stale.name, seen),
        )
        if raw := runner.raw(file):
            workspace.builds.reference.learn_introduction(raw)
        return Result(stale.key, render_entry(entry))

    def _publish(self) -> None:
        self._files = dict(sorted(self._present().items(), key=lambda item: item[1].name))
        current = self.current()
        unfinished = {
            at.name: "not observed yet" for n, at in self._files.items() if n not in current
        }
        if self._files:
            texts = [result.value for result in current.values()]
            publish_catalog(
                self.workspace, catalog_path(self.workspace), "synthetic", texts, unfinished
            )

    def _present(self) -> dict[str, HashedFile]:
        file_cache = self.workspace.file_cache
        places = {name: self.fixtures.place(name) for name in self.fixtures.present()}
        return {
            name: HashedFile(place, place.name, digest, file_cache.stats.note(place))
            for name, place in places.items()
            if (digest := file_cache.digest(place))
        }


def catalog_path(workspace: Workspace) -> Path:
    return workspace.layout.synthetic / CATALOG


def remove_fixtures(workspace: Workspace) -> list[str]:
    """Delete the fixtures and the catalog that this program wrote. The baseline stays."""
    return _remove_own(workspace, sparing=OUR_FILES - {CATALOG})


def _remove_own(workspace: Workspace, sparing: Collection[str]) -> list[str]:
    tree = workspace.file_cache.stats.tree(workspace.layout.synthetic)
    names = sorted(name for name in tree.files if name not in sparing)
    return workspace.writer.remove_own([tree.folder / name for name in names])
