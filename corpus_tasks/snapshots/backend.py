"""What a back end does: it keeps bytes. Names, manifests and checks are the shelf's."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.snapshots.manifest import Frozen, Snapshot

# Given the names of all of a snapshot's files, in order, picks those that are wanted.
Choose = Callable[[list[str]], list[str]]


@dataclass(frozen=True, slots=True, order=True)
class Fault:
    file: str  # from the workspace, as in full/a.mkv
    reason: str


@dataclass(slots=True)
class Contents:
    """A snapshot's files, by their paths from the workspace. They are only for reading."""

    files: dict[str, HashedFile] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Kept:
    files: tuple[Frozen, ...]
    zfs: str | None = None


class Backend(Protocol):
    def keep(self, name: str, files: Mapping[str, HashedFile]) -> Kept:
        """Hold on to these bytes, for the snapshot of this name."""

    def mend(self, snapshot: Snapshot, files: Mapping[str, HashedFile]) -> bool:
        """Make a snapshot of these very files whole again. False if it takes a new one."""

    def has(self, snapshot: Snapshot) -> bool:
        """Whether what only this snapshot needs is still there."""

    def opened(
        self, snapshot: Snapshot, choose: Choose, *, to_run: bool
    ) -> AbstractContextManager[Contents]:
        """With `to_run`, a subject will meet the files, so they get spares where that is free."""

    def release(self, snapshot: Snapshot) -> None:
        """Let go of what only this snapshot can need. Objects are shared, so they stay."""
