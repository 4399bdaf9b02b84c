"""Tells this workspace's snapshots from those of another that shares its storage.

A copy of a workspace has the same files and the same links, so no id in a file can tell the two
apart. The inode of the workspace's folder can: a move keeps it, and a copy does not.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.zfs import Mounts
from corpus_tasks.model.layout import Layout
from corpus_tasks.snapshots.manifest import Owner, Snapshot


@dataclass(frozen=True)
class Ownership:
    """The rules that say which snapshots one workspace made, and which it may remove."""

    layout: Layout
    mounts: Mounts = field(default_factory=Mounts)

    @cached_property
    def owner(self) -> Owner:
        """Return this workspace, as a manifest records it."""
        root = self.layout.root.resolve()
        linked = not self.contains(self.layout.snapshots)
        return Owner(
            host=os.uname().nodename, path=str(root), inode=root.stat().st_ino, linked=linked
        )

    def contains(self, path: Path) -> bool:
        """Return whether this path stays in the workspace, with no link or mount to elsewhere."""
        root, real = self.layout.root.resolve(), Path(os.path.realpath(path))
        same_mount = self.mounts.point_of(real) == self.mounts.point_of(root)
        return real.is_relative_to(root) and same_mount

    def made(self, snapshot: Snapshot) -> bool:
        """Return whether the manifest names this very workspace, which may have moved since."""
        maker = snapshot.owner
        if not maker or (maker.host, maker.inode) != (self.owner.host, self.owner.inode):
            return False
        # A clone of a file system keeps the inodes too, but leaves the original where it was.
        with suppress(OSError):
            if Path(maker.path).stat().st_ino == maker.inode:
                return self.layout.root.samefile(maker.path)
        return True

    def may_remove(self, snapshot: Snapshot) -> bool:
        """Return whether this workspace made the snapshot, or was copied with all its storage."""
        if self.made(snapshot):
            return True
        if self.owner.linked or (snapshot.owner and snapshot.owner.linked):
            return False
        if not snapshot.zfs or self.contains(self.layout.full):
            return True
        # A dataset may be mounted as full/ itself. It is this workspace's if it is nowhere else.
        is_inside = Path(os.path.realpath(self.layout.full)).is_relative_to(self.owner.path)
        return is_inside and not self.mounts.is_mounted_twice(snapshot.zfs.partition("@")[0])

    def is_anothers(self, snapshot: Snapshot) -> bool:
        """Return whether another workspace that shares snapshots/ is known to have made it."""
        maker = snapshot.owner
        return bool(maker and (maker.linked or self.owner.linked) and not self.made(snapshot))

    def newest_among(self, snapshots: Sequence[Snapshot]) -> Snapshot:
        """Return the last of these that is not another workspace's, or else the very last.

        A workspace that has made none may replace a lost one, so those made at its path count.
        """
        is_new = not any(map(self.made, snapshots))
        for each in reversed(snapshots):
            made_in_its_place = each.owner and each.owner.path == self.owner.path
            if not self.is_anothers(each) or (is_new and made_in_its_place):
                return each
        return snapshots[-1]
