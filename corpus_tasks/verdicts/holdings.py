"""What a workspace holds to try a build on. It may lack any part, and nothing here pins a build."""

import contextlib
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.corpus.synthesis.fixtures import Fixtures
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.memory import Digests
from corpus_tasks.errors import BadFile, CorpusError
from corpus_tasks.model.catalog import Catalog, ClipEntry, Entry, EntryType, parse
from corpus_tasks.subjects.lab import Specimen
from corpus_tasks.verdicts.baseline import Baselines

# Sets a fixture's name apart from a clip's, where both are listed.
FIXTURE = "synth:"


@dataclass
class Holdings:
    workspace: Workspace

    @cached_property
    def baselines(self) -> Baselines:
        return Baselines(self.workspace)

    @cached_property
    def fixtures(self) -> Fixtures:
        return Fixtures(self.workspace)

    @cached_property
    def full_catalog(self) -> Catalog[Entry] | None:
        return self._catalog(Catalog[Entry], self.workspace.full_catalog)

    @cached_property
    def clip_catalog(self) -> Catalog[ClipEntry] | None:
        return self._catalog(Catalog[ClipEntry], self.workspace.reduced_catalog)

    @cached_property
    def skipped(self) -> set[str]:
        """The rules live with the samples. Without them, the clips' catalog tells."""
        names = {absent.file for absent in self.workspace.skipped}
        with contextlib.suppress(BadFile):  # The check of the clips reports it.
            if not self.workspace.all_samples and self.clip_catalog:
                names.update(absent.file for absent in self.clip_catalog.skipped)
        return names

    @cached_property
    def clip_digests(self) -> Digests:
        workspace, reduced = self.workspace, self.workspace.layout.reduced
        names = [name for name in workspace.media_in(reduced) if name not in self.skipped]
        return workspace.memory.digests(workspace.memory.survey.tree(reduced), names)

    @cached_property
    def clip_names(self) -> list[str]:
        """Those that cannot be read too."""
        return sorted([*self.clip_digests.of, *self.clip_digests.unreadable])

    @cached_property
    def fixture_names(self) -> list[str]:
        """Those in synthetic/, and those that the baseline names, which a fresh clone lacks."""
        accepted = {entry.file for entry in self.baselines.fixtures.files}
        return sorted({*self.fixtures.present(), *(accepted & self.fixtures.known.keys())})

    def clip(self, name: str) -> Specimen:
        if why := self.clip_digests.unreadable.get(name):
            raise CorpusError(f"reduced/{name}: {why}")
        reduced = self.workspace.layout.reduced
        return self.workspace.specimen(reduced, name, self.clip_digests.of[name])

    def sample(self, name: str) -> Specimen | None:
        """Hashes only this one, where the workspace would hash them all."""
        workspace, full = self.workspace, self.workspace.layout.full
        there = name in workspace.memory.survey.tree(full).files
        digest = workspace.memory.digest(full / name) if there else None
        return workspace.specimen(full, name, digest) if digest else None

    def build_fixtures(self, names: Iterable[str]) -> Generator[Batch, None, dict[str, Specimen]]:
        """Into the cache, never into synthetic/. The result's keys start with `FIXTURE`."""
        names = [*names]
        yield from self.fixtures.build(names)
        if unbuilt := [name for name in names if not self.fixtures.is_built(name)]:
            raise CorpusError(f"these fixtures could not be built: {', '.join(unbuilt)}.")
        return {FIXTURE + name: self.fixtures.specimen(name) for name in names}

    def _catalog(self, model: type[Catalog[EntryType]], path: Path) -> Catalog[EntryType] | None:
        content = self.workspace.memory.read(path)
        return None if content is None else parse(model, content, self.workspace.layout.shown(path))
