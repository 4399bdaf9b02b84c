"""The ZFS back end: a ZFS snapshot holds what is in the dataset, and objects hold the rest.

The rest may be the settings, a reduced/ on another disk, or a linked sample. A snapshot
is read through a read-only clone, since not every ZFS offers .zfs/snapshot.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from corpus_tasks.engine.clones import Clones, is_temporary
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_file, key_of, signature
from corpus_tasks.engine.zfs import Mounts, destroy, marks, snapshots_of, take_snapshot
from corpus_tasks.errors import CorpusError, Incomplete
from corpus_tasks.snapshots.backend import Choose, Contents, Fault, StoredFiles
from corpus_tasks.snapshots.foreign import foreign_contents
from corpus_tasks.snapshots.manifest import Snapshot, SnapshotFile, seal_of, time_after
from corpus_tasks.snapshots.ownership import Ownership
from corpus_tasks.snapshots.portable import PortableBackend, chosen
from corpus_tasks.workspace.workspace import Workspace
from corpus_tasks.workspace.zfs_copies import clones_of, paths_on, with_zfs_copy


@dataclass(frozen=True)
class ZfsBackend:
    """The back end that keeps snapshots in one ZFS dataset."""

    workspace: Workspace
    dataset: str
    portable: PortableBackend
    mounts: Mounts = field(default_factory=Mounts)

    @property
    def clones(self) -> Clones:
        return clones_of(self.workspace, self.dataset)

    @property
    def holds_samples(self) -> bool:
        """Return whether full/ is in the dataset.

        It is not in a copy of the workspace, or on a machine that has only the clips.
        """
        return bool(self.path_of(self.workspace.layout.full))

    def path_of(self, path: Path) -> str | None:
        """Return the path from the top of the dataset, or None if it is outside the dataset."""
        place = self.mounts.place_of(path)
        return place.path if place and place.dataset == self.dataset else None

    def with_foreign(self, own: list[Snapshot]) -> list[Snapshot]:
        """Return these snapshots and those of the dataset that have no manifest, oldest first."""
        if not self.holds_samples:
            return own
        made, by_zfs = marks(self.dataset), {snapshot.zfs: snapshot for snapshot in own}
        in_order: list[Snapshot] = []
        for name, seconds in snapshots_of(self.dataset).items():
            if not is_temporary(made.get(name, "")):
                created = time_after(in_order[-1:], datetime.fromtimestamp(seconds, UTC))
                in_order.append(by_zfs.get(name) or _foreign(name, created))
        foreign = [snapshot for snapshot in in_order if snapshot.foreign]
        return sorted(foreign + own, key=lambda snapshot: snapshot.created)

    def located(self, own: list[Snapshot]) -> list[Snapshot]:
        """Return these snapshots under the dataset's current name, after a rename or a receive."""
        moved = {
            snapshot.zfs: f"{self.dataset}@{snapshot.zfs.partition('@')[2]}"
            for snapshot in own
            if snapshot.zfs and not snapshot.zfs.startswith(f"{self.dataset}@")
        }
        here = snapshots_of(self.dataset) if moved and self.holds_samples else {}
        return [
            each.model_copy(update={"zfs": moved[each.zfs]})
            if each.zfs in moved and moved[each.zfs] in here
            else each
            for each in own
        ]

    def keep(self, name: str, files: Mapping[str, HashedFile]) -> StoredFiles:
        if not self.holds_samples:
            raise CorpusError(
                f"full/ is not in the ZFS dataset {self.dataset}. Mount it, or correct `dataset` "
                "under [snapshots] in corpus.toml. Without that line, snapshots are portable."
            )
        paths, whole_name = paths_on(self.dataset, files), f"{self.dataset}@corpus-{name}"
        self.portable.store({path: files[path] for path in files if path not in paths})
        take_snapshot(whole_name, self._mark)
        for path in paths:
            try:
                files[path].require_unchanged()
            except (Incomplete, OSError):
                destroy(whole_name)
                raise CorpusError(f"{path} changed meanwhile. Run `doit snapshot` again.") from None
        frozen = (
            SnapshotFile(file=path, blake3=file.digest, bytes=file.size, in_dataset=paths.get(path))
            for path, file in files.items()
        )
        return StoredFiles(tuple(frozen), whole_name)

    def mend(self, snapshot: Snapshot, files: Mapping[str, HashedFile]) -> bool:
        if snapshot.zfs not in marks(self.dataset):
            return False
        objects = (frozen.file for frozen in snapshot.files if not frozen.in_dataset)
        self.portable.store({path: files[path] for path in objects})
        return True

    def has(self, snapshot: Snapshot) -> bool:
        """Return whether its ZFS snapshot exists, even with no mark, as a plain send leaves it."""
        return snapshot.zfs in snapshots_of(self.dataset)

    @contextmanager
    def opened(self, snapshot: Snapshot, choose: Choose, *, to_run: bool) -> Iterator[Contents]:
        assert snapshot.zfs, "SnapshotStore sends only ZFS snapshots here"
        if not self.has(snapshot):
            yield self._contents(snapshot, choose, None)
            return
        with ExitStack() as stack:
            view = stack.enter_context(self.clones.of(snapshot.zfs, writable=False))
            if snapshot.foreign:
                contents = foreign_contents(self.workspace, snapshot, choose, view, self.path_of)
            else:
                contents = self._contents(snapshot, choose, view)
            if to_run:
                top = stack.enter_context(self.clones.of(snapshot.zfs, writable=True))
                contents.files |= {
                    name: with_zfs_copy(file, top, str(file.path.relative_to(view)))
                    for name, file in contents.files.items()
                    if file.path.is_relative_to(view)
                }
            yield contents

    def release(self, snapshot: Snapshot) -> None:
        mark = marks(self.dataset).get(snapshot.zfs or "")
        # The mark of a workspace changes when it is moved within the dataset. One in a clone or
        # a received copy of the dataset has the same inode, but its samples are not here.
        ownership = Ownership(self.workspace.layout, self.mounts)
        made_here = mark and self.holds_samples and ownership.made(snapshot)
        if snapshot.zfs and (mark == self._mark or made_here):
            destroy(snapshot.zfs)
        elif self.has(snapshot):
            why = "is another workspace's" if mark else "lacks the mark of corpus-tasks"
            self.workspace.journal.note(f"{snapshot.zfs} stays: it {why}.")

    @property
    def _mark(self) -> str:
        """Return the mark for this workspace's ZFS snapshots, which depends on where full/ is.

        A copy of the workspace has the same manifests, but its full/ is elsewhere.
        """
        return f"snapshot of {key_of(self.path_of(self.workspace.layout.full))[:16]}"

    def _contents(self, snapshot: Snapshot, choose: Choose, view: Path | None) -> Contents:
        """Return the chosen files from the objects and from the clone at `view`.

        ZFS checks each block that it reads, so only an unmarked snapshot needs hashing.
        """
        files = chosen(snapshot, choose)
        contents = self.portable.contents([frozen for frozen in files if not frozen.in_dataset])
        is_marked = snapshot.zfs in marks(self.dataset)
        for frozen in files:
            if not frozen.in_dataset:
                continue
            if (
                view
                and os.path.isfile(path := view / frozen.in_dataset)
                and (is_marked or hash_file(path) == frozen.blake3)
            ):
                base_name, found = frozen.file.rpartition("/")[2], signature(path.stat())
                contents.files[frozen.file] = HashedFile(path, base_name, frozen.blake3, found)
            else:
                reason = f"it is not in {snapshot.zfs}" if view else f"{snapshot.zfs} is gone"
                contents.faults.append(Fault(frozen.file, reason))
        return contents


def _foreign(whole_name: str, created: str) -> Snapshot:
    name = "@" + whole_name.partition("@")[2]
    return Snapshot(name=name, created=created, zfs=whole_name, seal=seal_of(()), foreign=True)
