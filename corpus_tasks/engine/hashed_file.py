"""A file with its hash, which can tell whether it still has those bytes."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from corpus_tasks.engine.files import clone
from corpus_tasks.engine.hashing import hash_file, require_unchanged, signature


@dataclass(frozen=True, slots=True)
class ZfsCopy:
    """A file's twin in a ZFS clone. One run may use it up, in place of a copy."""

    path: Path
    scratch: Path  # in the same clone, since only there can it be moved without a copy


@dataclass(frozen=True, slots=True)
class HashedFile:
    """A file to show to a subject."""

    path: Path
    name: str  # the base name under which the subject sees it
    digest: str
    signature: str  # as it was when `digest` was taken
    timeout: float | None = None
    zfs_copy: ZfsCopy | None = None

    @classmethod
    def of(cls, path: Path, name: str, timeout: float | None = None) -> Self:
        """For a file that the stat cache does not know."""
        before = signature(path.stat())
        return cls(path, name, hash_file(path), before, timeout)

    @property
    def size(self) -> int:
        return int(self.signature.partition(":")[0])

    def require_unchanged(self) -> None:
        require_unchanged(self.path, self.signature)

    def copy_to(self, target: Path) -> None:
        clone(self.path, target)
        self.require_unchanged()

    def link_at(self, target: Path) -> None:
        """In place of a copy: only for this program's own ffmpeg calls, which just read."""
        target.symlink_to(self.path)

    @property
    def ready_zfs_copy(self) -> ZfsCopy | None:
        """The spare, if it is unused, and was cloned from the very bytes that were hashed."""
        with suppress(OSError):
            found = self.zfs_copy and self.zfs_copy.path.lstat()
            # Through a second link, one run would write to another's file.
            if found and found.st_nlink == 1 and signature(found) == self.signature:
                return self.zfs_copy
        return None

    def hand_over(self, target: Path) -> None:
        """Put a disposable file at `target`: the spare, or else a copy."""
        if zfs_copy := self.ready_zfs_copy:
            with suppress(OSError):
                # A subject must not be able to tell it from a copy.
                os.chown(zfs_copy.path, os.getuid(), os.getgid())
                zfs_copy.path.chmod(0o644)
                os.utime(zfs_copy.path)
                zfs_copy.path.rename(target)
                return
        self.copy_to(target)
