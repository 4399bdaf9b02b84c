"""The one loop behind all that is kept up to date: key, stale, job, commit.

A stage has items. Each item has a key that names all that it depends on, and its last result is in
the store under the key that it had then. Only an item whose key or file has changed becomes a job.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from corpus_tasks.engine.store import FORGOTTEN, Result
from corpus_tasks.model.catalog import GENERATOR, Absent, Catalog, Entry, render_catalog
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

# 96 bits of each hash: short keys load faster, and no corpus comes near a collision.
_shortened = itemgetter(slice(24))


@dataclass(frozen=True, slots=True)
class Stale:
    """An item that must be made, with the key that it has now."""

    name: str
    key: str
    why: str
    fresh: bool = False  # it must be made past every cache


class Work(NamedTuple):
    """What makes one item. It runs on a thread, and gives the result to commit, if there is one."""

    make: Callable[[], Result | None]
    size: int
    label: str = ""  # what users call the item, where that is not its name


def key_from(*hashes: str) -> str:
    """Return a key whose parts can be told apart, so that a rebuild can say why."""
    return " ".join(map(_shortened, hashes))


class Stage(ABC):
    """Items of one kind, which are made again only when what they depend on has changed."""

    name: ClassVar[str]  # in the store
    verb: ClassVar[str]  # what is done to an item, as in "catalog"
    reasons: ClassVar[tuple[str, ...]] = ()  # what a change of each part of a key means

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.made: set[str] = set()  # the items that this run has made

    @abstractmethod
    def keys(self) -> Mapping[str, str]:
        """Return each item's key."""

    @abstractmethod
    def work(self, stale: Stale) -> Work:
        """Return what makes this item. It is asked for on the main thread."""

    def damage(self, name: str, last: Result) -> Stale | None:
        """Return why an item with the right key must still be made, as when its file is gone."""
        return None

    def is_forced(self, name: str) -> bool:
        """Return whether this item must be made whatever the store says."""
        return self.workspace.always and name not in self.made

    @cached_property
    def results(self) -> dict[str, Result]:
        """Each item's last result, whether it is up to date or not."""
        return self.workspace.store.current(self.name)

    def current(self) -> dict[str, Result]:
        """Return the results that have the right keys, in the order of the items."""
        found = ((name, key, self.results.get(name)) for name, key in self.keys().items())
        return {name: result for name, key, result in found if result and result.key == key}

    def stale(self, only: Iterable[str] | None = None) -> list[Stale]:
        """Return the items that must be made, among all or among these."""
        keys = self.keys()
        names = keys if only is None else filter(keys.__contains__, dict.fromkeys(only))
        return [stale for name in names if (stale := self._staleness(name, keys[name]))]

    def run(self, stale: Iterable[Stale], *, in_order: bool = False) -> None:
        """Make these items side by side, and commit each as soon as it is made."""
        works = {each.name: self.work(each) for each in stale}
        jobs = [
            Job(work.label or name, work.size, partial(self._make, name, work))
            for name, work in works.items()
        ]
        self.workspace.jobs.run(self.verb, jobs, in_order=in_order)

    def commit(self, name: str, result: Result) -> None:
        self.workspace.store.commit(self.name, name, result)
        self.results[name] = result

    def _make(self, name: str, work: Work) -> None:
        if result := work.make():
            self.commit(name, result)
        self.made.add(name)

    def _staleness(self, name: str, key: str) -> Stale | None:
        last = self.results.get(name)
        if self.is_forced(name):
            return Stale(name, key, "asked for", fresh=True)
        if last is None:
            return Stale(name, key, "new")
        if last.key == key:
            return self.damage(name, last)
        if last.key == FORGOTTEN:
            return Stale(name, key, "forgotten", fresh=True)
        parts = zip(self.reasons, last.key.split(), key.split(), strict=False)
        return Stale(name, key, next((why for why, old, new in parts if old != new), "changed"))


def publish_catalog(
    workspace: Workspace,
    path: Path,
    collection: Literal["full", "reduced", "synthetic"],
    entries: Sequence[bytes],
    unfinished: Mapping[str, str],
) -> None:
    """Write a catalog of these rendered entries, under a heading that names the reference build."""
    spec = workspace.builds.reference
    application, tools = spec.introduction()
    heading = Catalog[Entry](
        generator=GENERATOR,
        collection=collection,
        application=application,
        tools=tools,
        build=spec.build,
        file_count=len(entries),
        skipped=() if collection == "synthetic" else workspace.samples.skipped,
        unfinished=tuple(Absent(file=name, reason=why) for name, why in sorted(unfinished.items())),
    )
    workspace.writer.publish(path, render_catalog(heading, entries))
