"""One run's view of a workspace. It only puts the parts together, each when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from corpus_tasks.engine.executor import Executor, InThisProcess
from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.engine.store import Store, open_store
from corpus_tasks.engine.zfs import dataset_of
from corpus_tasks.errors import BadFile, public_errors
from corpus_tasks.messages import Message
from corpus_tasks.model.layout import CATALOG, Layout
from corpus_tasks.workspace.builds import Builds, owner_of
from corpus_tasks.workspace.jobs import JobRunner, Journal
from corpus_tasks.workspace.samples import Samples
from corpus_tasks.workspace.scratch import Scratch
from corpus_tasks.workspace.settings import Settings, read_settings
from corpus_tasks.workspace.writer import CollectionWriter


@dataclass(frozen=True)
class Workspace:
    """The parts of a workspace. Ask for one on the main thread before a job needs it."""

    layout: Layout
    file_cache: FileCache
    journal: Journal
    always: bool = False  # redo the work, past every cache
    dry: bool = False  # change nothing outside .corpus/
    threads: int | None = None
    given_settings: Settings | None = None  # in place of corpus.toml

    @classmethod
    def at(
        cls, layout: Layout, journal: Journal, stats: StatIndex | None = None, **options: Any
    ) -> Self:
        """Return a new view, which has read nothing but what `stats` has seen."""
        file_cache = FileCache(layout.root, open_store(layout.private), stats or StatIndex())
        return cls(layout, file_cache, journal, **options)

    def close(self) -> None:
        """End what still runs on a cluster, and clear scratch."""
        opened = vars(self)
        try:
            if "executor" in opened:
                self.executor.close()
        finally:
            if "scratch" in opened:
                self.scratch.clear()

    @property
    def store(self) -> Store:
        return self.file_cache.store

    @cached_property
    def settings(self) -> Settings:
        with public_errors():  # The settings are meant to be committed.
            return self.given_settings or read_settings(self.layout.settings, self.file_cache)

    @cached_property
    def samples(self) -> Samples:
        settings = self.settings.samples
        return Samples(self.layout, settings, self.rules_file, self.file_cache, self.journal)

    @cached_property
    def scratch(self) -> Scratch:
        parent = self.layout.root / Path(self.settings.paths.scratch).expanduser()
        dataset = self.settings.snapshots.dataset
        if dataset and parent == self.layout.private and dataset_of(parent) == dataset:
            parent = Path("/var/tmp")  # Each snapshot of the dataset would hold on to scratch.
        name = (
            "scratch" if parent == self.layout.private else f"corpus-tasks-{owner_of(self.layout)}"
        )
        return Scratch(self.layout, parent / name, self.file_cache.stats)

    @cached_property
    def writer(self) -> CollectionWriter:
        require_safe = self.scratch.require_separate
        return CollectionWriter(self.layout, self.file_cache, self.journal, self.dry, require_safe)

    @cached_property
    def builds(self) -> Builds:
        subject, scratch = self.settings.subject, self.scratch.folder
        return Builds(self.layout, subject, self.file_cache, self.journal, scratch, self.dry)

    @cached_property
    def executor(self) -> Executor:
        if not (address := self.settings.cluster.scheduler):
            return InThisProcess()
        from corpus_tasks.workspace.cluster import OnCluster

        return OnCluster(address, self.builds, self.scratch.handover)

    @cached_property
    def jobs(self) -> JobRunner:
        return JobRunner(self.executor, self.journal, self.layout, self.threads)

    @cached_property
    def full_catalog(self) -> Path:
        return self._json_path("catalog", self.settings.paths.catalog)

    @property
    def reduced_catalog(self) -> Path:
        return self.layout.reduced / CATALOG

    @cached_property
    def rules_file(self) -> Path:
        return self._json_path("rules", self.settings.paths.rules)

    def _json_path(self, key: str, given: str) -> Path:
        if not given.lower().endswith(".json"):
            raise BadFile(Message(f"corpus.toml: paths > {key}: '{given}' must name a .json file."))
        return self.layout.root / Path(given).expanduser()
