"""One run's view of a workspace. Each part is read when it is first needed, on the main thread."""

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from corpus_tasks.corpus.builds import Builds, owner_of
from corpus_tasks.corpus.cluster import open_executor
from corpus_tasks.corpus.jobs import Journal
from corpus_tasks.corpus.outputs import Outputs
from corpus_tasks.corpus.samples import sort_out
from corpus_tasks.corpus.separation import require_separate_files, require_separate_folders
from corpus_tasks.engine.executor import Executor
from corpus_tasks.engine.files import PARTIAL_PREFIX, is_partial, remove_tree
from corpus_tasks.engine.memory import Digests, Memory
from corpus_tasks.engine.raw import Handover
from corpus_tasks.engine.store import Store
from corpus_tasks.engine.zfs import dataset_of
from corpus_tasks.errors import BadFile, WrongCall, did_you_mean, public_errors
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.layout import CATALOG, Layout
from corpus_tasks.model.reading import read_json, read_toml
from corpus_tasks.model.rules import NameFinder, ResolvedRules, Rules
from corpus_tasks.model.settings import Settings
from corpus_tasks.subjects.lab import Specimen


def skip_notice(name: str, reason: str) -> Message:
    """Return the line that tells of a skipped sample. The reason is as private as the name."""
    why = PrivateText(f": {reason}", instead="")
    return Message("{name}: skipped by a rule{why}", name=name, why=why)


@dataclass
class Workspace:
    layout: Layout
    memory: Memory
    journal: Journal
    always: bool = False  # redo the work, past every cache
    dry: bool = False  # change nothing outside .corpus/; set before any work
    _tidied: bool = False
    _separate: bool = False

    @property
    def store(self) -> Store:
        return self.memory.store

    @cached_property
    def settings(self) -> Settings:
        path = self.layout.settings
        with public_errors():  # The settings are meant to be committed.
            return read_toml(Settings, self.memory.read(path) or b"", path.name)

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(
            self.layout, self.memory, self.journal, self.dry, self._require_separate_files
        )

    @cached_property
    def builds(self) -> Builds:
        subject = self.settings.subject
        return Builds(self.layout, subject, self.memory, self.journal, self.scratch, self.dry)

    @cached_property
    def executor(self) -> Executor:
        return open_executor(self)

    @cached_property
    def scratch(self) -> Path:
        """A folder of this workspace's own, even where several share a scratch disk."""
        parent = self.layout.root / Path(self.settings.paths.scratch).expanduser()
        dataset = self.settings.snapshots.dataset
        if dataset and parent == self.layout.private and dataset_of(parent) == dataset:
            parent = Path("/var/tmp")  # Each snapshot of the dataset would hold on to scratch.
        shared = parent != self.layout.private
        return parent / (f"corpus-tasks-{owner_of(self.layout)}" if shared else "scratch")

    @cached_property
    def full_catalog(self) -> Path:
        return self._json_path("catalog", self.settings.paths.catalog)

    @property
    def reduced_catalog(self) -> Path:
        return self.layout.reduced / CATALOG

    @cached_property
    def rules_file(self) -> Path:
        return self._json_path("rules", self.settings.paths.rules)

    @cached_property
    def written_rules(self) -> Rules:
        content = self.memory.read(self.rules_file) or b""
        return read_json(Rules, content, self.layout.shown(self.rules_file))

    @cached_property
    def rules(self) -> ResolvedRules:
        """By sample. On a machine that has only the clips, by clip."""
        names = self.all_samples or self.media_in(self.layout.reduced)
        rules = self.written_rules.resolve(frozenset(names), self.layout.shown(self.rules_file))
        for message in rules.absent:
            self.journal.remind(message)
        for name, own in sorted(rules.by_sample.items()):
            if own.skip:
                self.journal.remind(skip_notice(name, own.skip.reason))
        return rules

    @property
    def all_samples(self) -> list[str]:
        """Those that a rule skips too."""
        return self._sorted_out[0]

    @property
    def other_files(self) -> int:
        """How many files in full/ are not samples."""
        return self._sorted_out[1]

    @cached_property
    def skipped(self) -> tuple[Absent, ...]:
        rules = sorted(self.rules.by_sample.items())
        return tuple(Absent(file=name, reason=own.skip.reason) for name, own in rules if own.skip)

    @cached_property
    def samples(self) -> list[str]:
        skipped = {absent.file for absent in self.skipped}
        return [name for name in self.all_samples if name not in skipped]

    @cached_property
    def sample_digests(self) -> Digests:
        return self.memory.digests(self.memory.survey.tree(self.layout.full), self.samples)

    def media_in(self, collection: Path) -> list[str]:
        return sort_out(self.memory.survey.tree(collection).files, self.settings.samples)[0]

    def sample(self, name: str) -> Specimen:
        return self.specimen(self.layout.full, name, self.sample_digests.of[name])

    def specimen(self, collection: Path, name: str, digest: str) -> Specimen:
        """A file of a collection, with its sample's timeout."""
        signature = self.memory.survey.tree(collection).files[name]
        return self.as_sample(Specimen(collection / name, "", digest, signature), name)

    def as_sample(self, file: Specimen, name: str) -> Specimen:
        """Return the file as a subject is to see it: with this sample's base name and timeout."""
        rule = self.rules.of(name).timeout
        return replace(file, name=name.rpartition("/")[2], timeout=rule.seconds if rule else None)

    def find(self, typed: str, among: list[str] | None = None) -> str:
        """The sample that a user means."""
        names = self.all_samples if among is None else among
        for collection in (self.layout.full, self.layout.reduced):
            typed = typed.removeprefix(f"{collection}/")
        finder = NameFinder(frozenset(names))
        match finder.find(typed) or finder.find(typed.removeprefix("reduced/")):
            case [name]:
                return name
            case [first, second, *_]:
                raise WrongCall(f"'{typed}' fits {first} and {second}. Give the whole path.")
        hint = did_you_mean(typed, names, otherwise="Give its path inside full/.")
        raise WrongCall(f"there is no sample '{typed}'. {hint}")

    def tidy(self, *, samples_too: bool = True) -> None:
        """Check that it is safe to work here, and clear what a killed run left. Needs the lock."""
        survey = self.memory.survey
        require_separate_folders(self.layout, self.scratch)
        if samples_too:
            self._require_separate_files()
        self._tidied = True
        self.clear_scratch()
        folders = (self.layout.root, self.layout.private, *self.layout.written_elsewhere)
        left = [path for folder in folders for path in folder.glob(f"{PARTIAL_PREFIX}*")]
        for tree in survey.trees.values():
            left += [tree.folder / name for name in tree.files if PARTIAL_PREFIX in name]
        for path in filter(is_partial, left):
            with contextlib.suppress(OSError):  # A collection may be mounted read-only.
                path.unlink()
                survey.refresh(path)

    def clear_scratch(self) -> None:
        """Only where `tidy` has found that to be safe."""
        if self._tidied:
            self.builds.cache.take_over(self.handover)
            for folder in (self.scratch, self.builds.cache.arriving, self.outbox):
                remove_tree(folder)

    @property
    def outbox(self) -> Path:
        """Where workers leave what they made, since scratch may be on a disk of their own."""
        return self.layout.private / "outbox"

    @property
    def handover(self) -> Handover:
        """A cluster's finished subject runs, on their way into the cache."""
        return Handover(self.outbox / "raw")

    @cached_property
    def _sorted_out(self) -> tuple[list[str], int]:
        return sort_out(self.memory.survey.tree(self.layout.full).files, self.settings.samples)

    def _require_separate_files(self) -> None:
        if not self._separate:
            require_separate_files(self.layout, self.scratch, self.memory.survey)
            self._separate = True

    def _json_path(self, key: str, given: str) -> Path:
        if not given.lower().endswith(".json"):
            raise BadFile(f"corpus.toml: paths > {key}: '{given}' must name a .json file.")
        return self.layout.root / Path(given).expanduser()
