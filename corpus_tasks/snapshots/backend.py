"""The protocol of a back end, which keeps bytes. `SnapshotStore` has the names and manifests."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.snapshots.manifest import Snapshot, SnapshotFile

# This picks the wanted files from the ordered names of all of a snapshot's files.
Choose = Callable[[list[str]], list[str]]


@dataclass(frozen=True, slots=True, order=True)
class Fault:
    """A file of a snapshot that cannot be read back, and the reason why."""

    file: str  # from the workspace, as in full/a.mkv
    reason: str


@dataclass(slots=True)
class Contents:
    """A snapshot's files, by their paths from the workspace. They are only for reading."""

    files: dict[str, HashedFile] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class StoredFiles:
    """What a back end stored: the files, and the name of the ZFS snapshot if it made one."""

    files: tuple[SnapshotFile, ...]
    zfs: str | None = None


class Backend(Protocol):
    """A way to store the bytes of snapshots."""

    def keep(self, name: str, files: Mapping[str, HashedFile]) -> StoredFiles:
        """Store these files for the snapshot of this name, and return what was stored."""

    def mend(self, snapshot: Snapshot, files: Mapping[str, HashedFile]) -> bool:
        """Repair a snapshot of these very files. Return False if a new one is needed instead."""

    def has(self, snapshot: Snapshot) -> bool:
        """Return whether the storage that only this snapshot uses is still there."""

    def opened(
        self, snapshot: Snapshot, choose: Choose, *, to_run: bool
    ) -> AbstractContextManager[Contents]:
        """Return a block in which the chosen files can be read.

        With `to_run`, a subject will run on them, so they get disposable copies where those cost
        nothing.
        """

    def release(self, snapshot: Snapshot) -> None:
        """Free the storage that only this snapshot uses. Objects are shared, so they stay."""
