"""A workspace's short-lived ZFS clones: a read-only one of a snapshot, and a writable one.

A clone is destroyed when its block ends. One that is busy, as when a container has caught its
mount, or that a killed run left, is rolled back and used again if it is of the right snapshot.
Otherwise it is renamed aside, and each later sweep tries it again. So is one on which a recursive
snapshot has landed: that snapshot is the user's, so neither a rollback nor a sweep may destroy it.

A task that holds no lock has clones of its own, which are swept only once its process has ended.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.engine.zfs import (
    ZfsRefused,
    dataset_of,
    destroy,
    make_clone,
    marks,
    property_of,
    snapshots_of,
    take_snapshot,
    zfs,
)
from corpus_tasks.errors import CorpusError

_PRISTINE = "corpus-pristine"
_TEMPORARY = "scratch of "


def is_temporary(mark: str) -> bool:
    return mark.startswith(_TEMPORARY)


@dataclass(frozen=True, slots=True)
class Clones:
    """The temporary clones that one workspace makes of one dataset."""

    dataset: str
    owner: str  # keeps workspaces on one dataset out of each other's way
    mounts: Path
    note: Callable[[str], None]  # reports a clone that only the user can free

    def for_a_reader(self) -> "Clones":
        """Return clones for a task without the lock, with their own names and mount folder."""
        mounts = Path(tempfile.gettempdir(), f"corpus-tasks-clones-{os.urandom(8).hex()}")
        return replace(self, owner=f"{self.owner}-{os.getpid()}", mounts=mounts)

    @contextmanager
    def of_now(self) -> Iterator[Path]:
        """Yield the top folder of a writable clone of the dataset as it is now."""
        self.sweep()
        snapshot = f"{self.dataset}@corpus-scratch-{os.urandom(4).hex()}"
        take_snapshot(snapshot, self._mark)
        try:
            with self.of(snapshot, writable=True) as top:
                yield top
        finally:
            with suppress(CorpusError):
                destroy(snapshot)

    @contextmanager
    def of(self, snapshot: str, *, writable: bool) -> Iterator[Path]:
        name = f"{self.dataset}/corpus-{'work' if writable else 'view'}-{self.owner}"
        try:
            if not self._rolled_back(name, snapshot):
                name = self._free_name(name)
                # The folder is always new, since a busy clone still has the old one.
                at = self.mounts / os.urandom(4).hex()
                keep_out_of_git(self.mounts)
                self.mounts.mkdir(mode=0o700, parents=True, exist_ok=True)
                make_clone(snapshot, name, self._mark, at, writable=writable)
                take_snapshot(f"{name}@{_PRISTINE}", self._mark)
            if not (top := _mounted_at(name)):
                raise ZfsRefused(f"the clone {name} was not mounted. On Linux, only root can.")
            yield top
        finally:
            self._discard(name)
            with suppress(OSError):
                self.mounts.rmdir()

    def leftovers(self) -> list[str]:
        """Return the clones and snapshots that earlier runs left.

        The clones come first, since they keep their snapshots from being destroyed.
        """
        own = (name for name, mark in marks(self.dataset).items() if self._is_leftover(mark))
        return sorted(
            (name for name in own if not name.endswith(f"@{_PRISTINE}")), key=lambda n: "@" in n
        )

    def sweep(self) -> list[str]:
        """Destroy what earlier runs left, and return the names destroyed. None may be in use."""
        return [name for name in self.leftovers() if self._discard(name)]

    @property
    def _mark(self) -> str:
        return _TEMPORARY + self.owner

    def _is_leftover(self, mark: str) -> bool:
        """Return whether this is the owner's mark, or that of one of its readers that has ended."""
        owners, _, process = mark.rpartition("-")
        return mark == self._mark or (owners == self._mark and not Path("/proc", process).exists())

    def _rolled_back(self, name: str, snapshot: str) -> bool:
        with suppress(ZfsRefused):
            ours = name in self.leftovers()
            if ours and property_of(name, "origin") == snapshot and _mounted_at(name):
                zfs("rollback", f"{name}@{_PRISTINE}")
                return True
        return False

    def _free_name(self, name: str) -> str:
        """Free `name` for a new clone and return it, or return another name if that fails."""
        if name not in self.leftovers() or self._discard(name):
            return name
        other = f"{name}-{os.urandom(4).hex()}"
        # With -u, which zfs-fuse lacks, OpenZFS renames even what it cannot unmount.
        for options in ((), ("-u",)):
            with suppress(ZfsRefused):
                zfs("rename", *options, name, f"{other}-aside")
                return name
        return other

    def _discard(self, name: str) -> bool:
        """Try to destroy a clone or snapshot, and return whether it is gone.

        What is busy now is left for a later sweep.
        """
        with suppress(CorpusError):
            if "@" in name:
                destroy(name)
                return True
            if top := _mounted_at(name):
                zfs("unmount", name)  # Unmounting first lets a busy clone still be rolled back.
                with suppress(OSError):
                    top.rmdir()
                    top.parent.rmdir()
            own, snapshots = marks(name), snapshots_of(name)
            if theirs := [each for each in snapshots if each not in own]:
                self.note(
                    f"The clone {name} is not needed any more, but a snapshot that corpus-tasks "
                    f"did not make keeps it. Run `zfs destroy {theirs[0]}`, then `doit gc`."
                )
                return False
            for snapshot in snapshots:
                destroy(snapshot)
            destroy(name)
            return True
        return False


def _mounted_at(name: str) -> Path | None:
    point = Path(property_of(name, "mountpoint"))
    return point.resolve() if dataset_of(point) == name else None
