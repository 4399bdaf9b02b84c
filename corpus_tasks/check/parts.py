"""The files behind each part of the baseline: the clips, the fixtures and the twins.

Every name here starts with its part's mark, so that the files of all parts can be listed together.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from corpus_tasks.check.corpus_files import FIXTURE, TWIN, CorpusFiles
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.baseline import Accepted, Part
from corpus_tasks.model.twin_names import RECIPE_SUFFIX
from corpus_tasks.workspace.workspace import Workspace


@dataclass
class PartFiles(ABC):
    """The files of one part of the baseline, as they are here."""

    corpus_files: CorpusFiles

    part: ClassVar[Part]
    keyed_on: ClassVar[str]  # what an entry's key stands for

    @abstractmethod
    def keys(self) -> Mapping[str, str | None]:
        """Return the key of each name that should be accepted, or None if its file is not here."""

    @abstractmethod
    def files(self, names: Iterable[str]) -> dict[str, HashedFile]:
        """Return these of `names`, ready to be run."""

    @abstractmethod
    def sizes(self) -> Mapping[str, int]:
        """Return the sizes that are known without making any file."""

    @cached_property
    def accepted(self) -> dict[str, Accepted]:
        return self.corpus_files.accepted.marked(self.part)

    def names(self) -> list[str]:
        """Return the names of the files that `accept` would pin."""
        return [*self.keys()]

    def is_expected(self) -> bool:
        """Return whether this machine should have the accepted files."""
        return True

    def leaving(self) -> Collection[str]:
        """Return the accepted names that leave the baseline if their files are not here."""
        return self.accepted

    def runnable(self) -> list[str]:
        """Return the accepted names whose accepted content may be here."""
        keys = self.keys()
        return [name for name, entry in self.accepted.items() if keys.get(name) == entry.key]

    def as_accepted(self, names: Iterable[str]) -> dict[str, HashedFile]:
        """Return these of `runnable`, with the content that was accepted."""
        return self.files(names)

    def faults(self) -> list[Message]:
        """Return a line for each file that can be neither run nor accepted."""
        return []


class ClipFiles(PartFiles):
    part, keyed_on = Part.CLIPS, "clip"

    def keys(self) -> Mapping[str, str | None]:
        names = [*self.corpus_files.workspace.samples.names, *self.names()]
        return dict.fromkeys(names) | self.corpus_files.clip_digests.of

    def files(self, names: Iterable[str]) -> dict[str, HashedFile]:
        return {name: self.corpus_files.clip(name) for name in names}

    def sizes(self) -> Mapping[str, int]:
        workspace = self.corpus_files.workspace
        tree = workspace.file_cache.stats.tree(workspace.layout.reduced)
        return {name: tree.size(name) for name in self.corpus_files.clip_digests.of}

    def names(self) -> list[str]:
        return self.corpus_files.clip_names

    def is_expected(self) -> bool:
        # An empty reduced/ is what a failed mount leaves, so it does not count as having no clips.
        return bool(self.corpus_files.workspace.samples.all_names) or self._has_folder

    def leaving(self) -> Collection[str]:
        """An absent clip keeps its entry if its sample is here, or if no clip at all is here."""
        samples = self.corpus_files.workspace.samples.names
        return self.accepted.keys() - samples if self.names() else ()

    def runnable(self) -> list[str]:
        return [*self.accepted] if self._has_folder else []

    def as_accepted(self, names: Iterable[str]) -> dict[str, HashedFile]:
        return self.corpus_files.clips_with({name: self.accepted[name].key for name in names})

    @property
    def _has_folder(self) -> bool:
        return os.path.lexists(self.corpus_files.workspace.layout.reduced)


class FixtureFiles(PartFiles):
    part, keyed_on = Part.FIXTURES, "recipe"

    def keys(self) -> Mapping[str, str | None]:
        fixtures, names = self.corpus_files.fixtures, self.corpus_files.fixture_names
        return {FIXTURE + name: fixtures.recipe_key(name) for name in names}

    def files(self, names: Iterable[str]) -> dict[str, HashedFile]:
        return self.corpus_files.build_fixtures(name.removeprefix(FIXTURE) for name in names)

    def sizes(self) -> Mapping[str, int]:
        fixtures, workspace = self.corpus_files.fixtures, self.corpus_files.workspace
        tree = workspace.file_cache.stats.tree(workspace.layout.synthetic)
        return {FIXTURE + n: tree.size(fixtures.known[n].file_name) for n in fixtures.present()}


class TwinFiles(PartFiles):
    part, keyed_on = Part.TWINS, "file"

    def keys(self) -> Mapping[str, str | None]:
        return {name: twin.digest for name, twin in self.corpus_files.twins.items()}

    def files(self, names: Iterable[str]) -> dict[str, HashedFile]:
        return {name: self.corpus_files.twins[name] for name in names}

    def sizes(self) -> Mapping[str, int]:
        return {name: twin.size for name, twin in self.corpus_files.twins.items()}

    def faults(self) -> list[Message]:
        workspace = self.corpus_files.workspace
        here = workspace.file_cache.stats.tree(workspace.layout.twins).files
        stems = (name.removesuffix(RECIPE_SUFFIX) for name in here if "/" not in name)
        # A recipe's stem has an extension of its own, which that of baseline.json lacks.
        gone = [stem for stem in stems if "." in stem and stem not in here]
        lost = Message("only its recipe is here. Restore it from git, or delete the recipe too.")
        damaged = {
            name: PrivateText(why, instead="it is changed or cannot be read")
            for name, why in self.corpus_files.twin_folder.damaged.items()
        }
        # Such a name is public only if the baseline has it, which the redactor knows.
        faults = sorted((dict.fromkeys(gone, lost) | damaged).items())
        return [Message("{name}: {why}", name=TWIN + name, why=why) for name, why in faults]


def parts_of(corpus_files: CorpusFiles) -> list[PartFiles]:
    return [kind(corpus_files) for kind in (ClipFiles, FixtureFiles, TwinFiles)]


def accepted_files(parts: Iterable[PartFiles], names: Collection[str]) -> dict[str, HashedFile]:
    """Return those of these accepted files that are here as they were accepted."""
    wanted, found = {*names}, dict[str, HashedFile]()
    for part in parts:
        found |= part.as_accepted(name for name in part.runnable() if name in wanted)
    return {name: found[name] for name in names if name in found}


def find_among(workspace: Workspace, typed: str, names: Collection[str]) -> str:
    """Return the name that a user means: a sample's, `twins/NAME`, `twin:NAME` or a fixture's."""
    inside = typed.removeprefix(f"{workspace.layout.root}/")
    spellings = (typed, f"./{inside}", TWIN + typed.removeprefix("twin:"), FIXTURE + typed)
    found = next((name for name in spellings if name in names), None)
    return found or workspace.samples.find(typed, [*names])
