"""Finds the files in a workspace that a build can be tested on, without pinning any build."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from corpus_tasks.check.baseline import Baselines
from corpus_tasks.engine.file_cache import Digests
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import BadFile, CorpusError
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.baseline import Accepted, Anchor, Generation, Part, Pinned
from corpus_tasks.model.catalog import Catalog, ClipEntry, Entry, EntryType, parse
from corpus_tasks.model.renames import Contents, known_by, renames
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.stages.old_clips import OldClips
from corpus_tasks.stages.twin_folder import TwinFolder
from corpus_tasks.workspace.workspace import Workspace

FIXTURE, TWIN = Part.FIXTURES.mark, Part.TWINS.mark

_Record = TypeVar("_Record", Accepted, Anchor)


def about(name: str, text: str, folder: str = "") -> Message:
    """Return a line about a file. A fixture or a twin is public, as is all that is said of it."""
    is_fixture = re.fullmatch(rf"{FIXTURE}[\w-]+", name)  # A sample has an extension.
    if not folder and (is_fixture or name.startswith(TWIN)):
        return Message(f"{name}: {text}")
    return Message(folder + "{name}: {text}", name=name, text=text)


@dataclass
class CorpusFiles:
    """A workspace's clips, samples, fixtures, twins, catalogs and baseline. Any may be absent."""

    workspace: Workspace

    @cached_property
    def baselines(self) -> Baselines:
        return Baselines(self.workspace)

    @cached_property
    def fixtures(self) -> Fixtures:
        return Fixtures(self.workspace)

    @cached_property
    def twin_folder(self) -> TwinFolder:
        return TwinFolder(self.workspace)

    @cached_property
    def twins(self) -> dict[str, HashedFile]:
        """The sound twins, by their marked names."""
        return {TWIN + name: twin for name, twin in self.twin_folder.files.items()}

    @cached_property
    def full_catalog(self) -> Catalog[Entry] | None:
        return self._catalog(Catalog[Entry], self.workspace.full_catalog)

    @cached_property
    def clip_catalog(self) -> Catalog[ClipEntry] | None:
        return self._catalog(Catalog[ClipEntry], self.workspace.reduced_catalog)

    @cached_property
    def skipped(self) -> set[str]:
        """The names that a rule skips. Where no samples are, they come from the clips' catalog."""
        names = {absent.file for absent in self.workspace.samples.skipped}
        with contextlib.suppress(BadFile):  # The check of the clips reports it.
            if not self.workspace.samples.all_names and self.clip_catalog:
                names.update(absent.file for absent in self.clip_catalog.skipped)
        return names

    @cached_property
    def clip_digests(self) -> Digests:
        workspace, reduced = self.workspace, self.workspace.layout.reduced
        names = [name for name in workspace.samples.media_in(reduced) if name not in self.skipped]
        return workspace.file_cache.digests(workspace.file_cache.stats.tree(reduced), names)

    @cached_property
    def clip_names(self) -> list[str]:
        """Every clip's name, including those that cannot be read."""
        return sorted([*self.clip_digests.of, *self.clip_digests.unreadable])

    @cached_property
    def fixture_names(self) -> list[str]:
        """The fixtures in synthetic/, and those in the baseline, which a fresh clone lacks."""
        accepted = {entry.file for entry in self.baselines.fixtures.files}
        return sorted({*self.fixtures.present(), *(accepted & self.fixtures.known.keys())})

    @cached_property
    def sources(self) -> dict[str, str]:
        """The hash of each clip's sample, where the clips' catalog records it."""
        with contextlib.suppress(BadFile):  # The check of the clips reports it.
            entries = self.clip_catalog.files if self.clip_catalog else ()
            present = (e for e in entries if e.clip_blake3 == self.clip_digests.of.get(e.file))
            return {entry.file: entry.source_blake3 for entry in present if entry.source_blake3}
        return {}

    @cached_property
    def accepted(self) -> Generation:
        """The baseline, with each clip under the name that its sample has today."""
        pinned = self.baselines.clips
        moves = self._moves({e.file: known_by(e.key, e.source) for e in pinned.files})
        files = (_renamed(entry, moves) for entry in pinned.files)
        clips = Pinned(build=pinned.build, files=tuple(sorted(files, key=lambda e: e.file)))
        return self.baselines.current.model_copy(update={"clips": clips})

    @cached_property
    def anchors(self) -> list[Anchor]:
        """The anchors, each under the name that its sample has today."""
        return [
            each
            if each.file.startswith(TWIN)
            else _renamed(
                each, self._moves({each.file: known_by(each.sample_blake3, each.clip_blake3)})
            )
            for each in self.baselines.anchors
        ]

    def clips_with(self, digests: Mapping[str, str]) -> dict[str, HashedFile]:
        """Return the clips with these hashes, by name, also where others have replaced them."""
        present = self.clip_digests.of
        gone = {name: digest for name, digest in digests.items() if present.get(name) != digest}
        elsewhere = OldClips(self.workspace).find({*gone.values()})
        found = {name: self.clip(name) for name in digests if name not in gone}
        for name, digest in gone.items():
            if (file := elsewhere.get(digest)) and name not in self.skipped:
                found[name] = self.workspace.samples.as_sample(file, name)
        return found

    def clip(self, name: str) -> HashedFile:
        if why := self.clip_digests.unreadable.get(name):
            raise CorpusError(
                about(name, PrivateText(why, instead="it cannot be read"), "reduced/")
            )
        reduced = self.workspace.layout.reduced
        return self.workspace.samples.file_in(reduced, name, self.clip_digests.of[name])

    def sample(self, name: str) -> HashedFile | None:
        """Return one sample, or None if it is absent. No other sample is hashed."""
        workspace, full = self.workspace, self.workspace.layout.full
        there = name in workspace.file_cache.stats.tree(full).files
        digest = workspace.file_cache.digest(full / name) if there else None
        return workspace.samples.file_in(full, name, digest) if digest else None

    def build_fixtures(self, names: Iterable[str]) -> dict[str, HashedFile]:
        """Build these fixtures in the cache, not in synthetic/, and return them by marked name.

        Each key of the result starts with `FIXTURE`.
        """
        names = [*names]
        self.fixtures.build(names)
        if unbuilt := [name for name in names if name not in self.fixtures.built]:
            raise CorpusError(Message(f"these fixtures could not be built: {', '.join(unbuilt)}."))
        return {FIXTURE + name: self.fixtures.built[name] for name in names}

    def _moves(self, old: Contents) -> dict[str, str]:
        return renames(old, self._contents) if old else {}

    @cached_property
    def _contents(self) -> Contents:
        clips = self.clip_digests.of.items()
        return {name: known_by(digest, self.sources.get(name)) for name, digest in clips}

    def _catalog(self, model: type[Catalog[EntryType]], path: Path) -> Catalog[EntryType] | None:
        content = self.workspace.file_cache.read(path)
        return None if content is None else parse(model, content, self.workspace.layout.shown(path))


def _renamed(record: _Record, moves: Mapping[str, str]) -> _Record:
    return (
        record.model_copy(update={"file": moves[record.file]}) if record.file in moves else record
    )
