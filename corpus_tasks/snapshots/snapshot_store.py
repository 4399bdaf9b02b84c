"""Takes, lists and restores snapshots. They live in snapshots/, and need nothing from .corpus/."""

import errno
import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from corpus_tasks.engine.files import is_partial, write_atomically
from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.zfs import ZfsRefused
from corpus_tasks.errors import CorpusError, Unavailable, WrongCall, did_you_mean
from corpus_tasks.model.catalog import render
from corpus_tasks.snapshots.backend import Backend, Choose, Contents, Fault
from corpus_tasks.snapshots.copies import WrongBytes, require_digest, require_room
from corpus_tasks.snapshots.gathering import collections_of, gather
from corpus_tasks.snapshots.manifest import (
    Snapshot,
    SnapshotFile,
    looks_like_manifest,
    read_manifest,
    seal_of,
    time_after,
)
from corpus_tasks.snapshots.on_zfs import ZfsBackend
from corpus_tasks.snapshots.ownership import Ownership
from corpus_tasks.snapshots.portable import PortableBackend
from corpus_tasks.snapshots.restoring import hide_from_git, still_to_write, write_new
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

_MANIFESTS = "[!.]*.json"


def open_snapshot_store(workspace: Workspace) -> "SnapshotStore":
    return SnapshotStore(workspace, workspace.layout.snapshots)


@dataclass(frozen=True, slots=True)
class TakenSnapshot:
    """The snapshot that `take` returned, and whether it was made just now."""

    snapshot: Snapshot
    is_new: bool


@dataclass(frozen=True)
class SnapshotStore:
    """The snapshots of one workspace.

    The settings choose the back end of a new snapshot. An old one names its own.
    """

    workspace: Workspace
    folder: Path

    @cached_property
    def portable(self) -> PortableBackend:
        return PortableBackend(self.folder / "objects", self.workspace)

    @cached_property
    def zfs(self) -> ZfsBackend | None:
        dataset = self.workspace.settings.snapshots.dataset
        return ZfsBackend(self.workspace, dataset, self.portable) if dataset else None

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.workspace.layout)

    def snapshots(self) -> list[Snapshot]:
        """Return all snapshots, the oldest first. A damaged manifest raises `BadFile`."""
        own = self.manifests()
        return self.zfs.with_foreign(own) if self.zfs else own

    def manifests(self) -> list[Snapshot]:
        """Return the snapshots that `take` made, the oldest first."""
        self._require_mounted()
        own = self._read(self.folder.glob(_MANIFESTS))
        return sorted(own, key=lambda snapshot: (snapshot.created, snapshot.name))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock snapshots/, or another workspace's `gc` could remove objects not yet listed."""
        if not os.path.lexists(self.folder):
            self.folder.mkdir()
        self._require_mounted()
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CorpusError(
                    "another workspace is changing snapshots/. Wait for it to end."
                ) from None
            yield
        finally:
            os.close(handle)

    def require_no_stray_manifest(self) -> None:
        """Raise if a renamed manifest is not listed, since its objects would look unused."""
        for path in sorted({*self.folder.glob("*")} - {*self.folder.glob(_MANIFESTS)}):
            if not is_partial(path) and looks_like_manifest(path):
                raise CorpusError(
                    f"snapshots/{path.name} is a manifest under a name that hides it. "
                    "Name it NAME.json, or move it away. Nothing was removed."
                )

    def find(self, name: str | None = None, *, holding: Path | None = None) -> Snapshot:
        """Return the snapshot of this name, or else the newest that can hold `holding`."""
        if name and "/" not in name and self._manifest(name).is_file():
            return self._read([self._manifest(name)])[0]  # The others may be damaged.
        outside = not name and holding and self.zfs and not self.zfs.path_of(holding)
        by_name = {each.name: each for each in (self.manifests() if outside else self.snapshots())}
        if not by_name:
            raise CorpusError("there is no snapshot yet. Run `doit snapshot` first.")
        if name and name not in by_name:
            hint = did_you_mean(name, by_name, "`doit snapshots` lists them.")
            raise WrongCall(f"there is no snapshot '{name}'. {hint}")
        if name:
            return by_name[name]
        newest, own = [*by_name][-1], self.ownership.newest_among([*by_name.values()])
        if own.name != newest:
            self.workspace.journal.note(
                f"The newer snapshot {newest} may be another workspace's, so {own.name} is used."
            )
        return own

    def take(self) -> TakenSnapshot:
        """Take a snapshot and return it, or return the newest if that holds the same files."""
        self._require_apart(self.folder)
        keep_out_of_git(self.folder)
        files = gather(self.workspace)
        with self.locked():
            earlier, backend = self.snapshots(), self.zfs or self.portable
            own = [at for at in earlier if not (at.foreign or self.ownership.is_anothers(at))]
            if own and _holds(own[-1], files) and backend.mend(own[-1], files):
                return TakenSnapshot(own[-1], is_new=False)
            now = datetime.now(UTC)
            name = _free_name(earlier, now)
            kept = backend.keep(name, files)
            snapshot = Snapshot(
                name=name,
                created=time_after(earlier, now),
                zfs=kept.zfs,
                seal=seal_of(kept.files),
                owner=self.ownership.owner,
                files=kept.files,
            )
            write_atomically(self._manifest(name), render(snapshot))
        return TakenSnapshot(snapshot, is_new=True)

    def restorable(self, snapshot: Snapshot) -> list[SnapshotFile] | None:
        """Return the files whose stored copy is still there, or None if ZFS does not answer."""
        try:
            is_there = self._backend_of(snapshot).has(snapshot)
        except (ZfsRefused, Unavailable):
            return None
        lost = {fault.file for fault in self.portable.missing(snapshot)}
        return [at for at in snapshot.files if (is_there if at.in_dataset else at.file not in lost)]

    def opened(
        self, snapshot: Snapshot, choose: Choose = list, *, to_run: bool = False
    ) -> AbstractContextManager[Contents]:
        """Return a block that gives the snapshot's files, which can be read until it ends."""
        return self._backend_of(snapshot).opened(snapshot, choose, to_run=to_run)

    def verify(self, snapshot: Snapshot, sample: int | None = None) -> list[Fault]:
        """Hash the stored copies, and return the faults. `sample` picks a fixed few of them."""

        def choose(names: list[str]) -> list[str]:
            return sorted(names, key=lambda name: key_of(snapshot.name, name))[:sample]

        with self.opened(snapshot, choose) as contents:
            for name, file in contents.files.items():
                self._read_noting_faults(
                    contents, name, partial(require_digest, file.path, file.digest)
                )
            return sorted(contents.faults)

    def restore(self, snapshot: Snapshot, to: Path) -> Contents:
        """Write the snapshot as `to`/full/ and so on. A damaged file does not stop the others."""
        self._require_apart(to)
        with self.opened(snapshot) as contents:
            wanted = still_to_write(contents.files, to)
            require_room(to, wanted.values())
            hide_from_git(contents.files, to, self.workspace.layout)
            write = partial(self._read_noting_faults, contents)
            jobs = [
                Job(name, file.size, partial(write, name, partial(write_new, file, to / name)))
                for name, file in wanted.items()
            ]
            self.workspace.jobs.run("restore", jobs)
            return contents

    def discard(self, snapshot: Snapshot) -> None:
        """Remove a snapshot. Its objects stay until `gc` finds them unused."""
        self._backend_of(snapshot).release(snapshot)
        self._manifest(snapshot.name).unlink()

    def _read(self, manifests: Iterable[Path]) -> list[Snapshot]:
        own = [read_manifest(path) for path in manifests]
        return self.zfs.located(own) if self.zfs else own

    def _read_noting_faults(self, contents: Contents, name: str, read: Callable[[], None]) -> None:
        file = contents.files[name]
        try:
            read()
        except WrongBytes as wrong:
            # Bit rot keeps the signature. With the real hash stored, the next snapshot mends it.
            self.workspace.file_cache.wrote(file.path, wrong.digest)
            contents.faults.append(Fault(name, "its stored copy is damaged"))
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            contents.faults.append(Fault(name, "the disk cannot read its stored copy"))

    def _backend_of(self, snapshot: Snapshot) -> Backend:
        dataset = (snapshot.zfs or "").partition("@")[0]
        return ZfsBackend(self.workspace, dataset, self.portable) if dataset else self.portable

    def _manifest(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _require_mounted(self) -> None:
        if os.path.lexists(self.folder) and not self.folder.is_dir():
            raise CorpusError("snapshots/ leads to no folder. Mount its disk, or move it away.")

    def _require_apart(self, folder: Path) -> None:
        places = {**collections_of(self.workspace), ".corpus": self.workspace.layout.private}
        for name, place in places.items():
            if Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(place)):
                raise CorpusError(f"{folder} is inside {name}/. Use a folder outside it.")


def _holds(snapshot: Snapshot, files: dict[str, HashedFile]) -> bool:
    held = {frozen.file: frozen.blake3 for frozen in snapshot.files}
    return held == {name: file.digest for name, file in files.items()}


def _free_name(earlier: list[Snapshot], now: datetime) -> str:
    taken = {snapshot.name for snapshot in earlier}
    names = (f"{now:%Y%m%d-%H%M%S}" + (f"-{n}" if n > 1 else "") for n in count(1))
    return next(name for name in names if name not in taken)
