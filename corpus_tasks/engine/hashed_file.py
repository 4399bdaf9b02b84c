"""A file with its hash, which can tell whether it still has those bytes."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from corpus_tasks.engine.files import clone
from corpus_tasks.engine.hashing import hash_file, key_of, require_unchanged, signature


@dataclass(frozen=True, slots=True)
class ZfsCopy:
    """A file's copy in a ZFS clone. One run may use it up, so that nothing need be copied."""

    path: Path
    scratch: Path  # in the same clone, since only there can the file be moved without copying


@dataclass(frozen=True, slots=True)
class HashedFile:
    """A file to run a subject on, with its hash and the stat signature that it had then."""

    path: Path
    name: str  # the base name under which the subject sees it
    digest: str
    signature: str  # as it was when `digest` was taken
    timeout: float | None = None
    zfs_copy: ZfsCopy | None = None
    # The subject gets these beside it. Each is named by what follows the stem, as in ".en.srt".
    sidecars: tuple["HashedFile", ...] = ()

    @classmethod
    def of(cls, path: Path, name: str, timeout: float | None = None) -> Self:
        """Hash a file that the stat cache does not know, and return it."""
        before = signature(path.stat())
        return cls(path, name, hash_file(path), before, timeout)

    @property
    def size(self) -> int:
        return int(self.signature.partition(":")[0])

    @property
    def sidecar_keys(self) -> tuple[str, ...]:
        """Return a part for any key that depends on its sidecars, or no part if it has none."""
        return (key_of([(at.name, at.digest) for at in self.sidecars]),) if self.sidecars else ()

    @property
    def content_key(self) -> str:
        """Return a key for its bytes and its sidecars. Without any, that is its hash."""
        return key_of(self.digest, self.sidecar_keys) if self.sidecars else self.digest

    @property
    def named_sidecars(self) -> dict[str, "HashedFile"]:
        """Return its sidecars by the base names under which the subject sees them."""
        return {stem_of(self.name) + sidecar.name: sidecar for sidecar in self.sidecars}

    def require_unchanged(self) -> None:
        for file in (self, *self.sidecars):
            require_unchanged(file.path, file.signature)

    def copy_sidecars(self, folder: Path) -> None:
        """Put copies of its sidecars into the folder, unless another file has brought them."""
        for name, sidecar in self.named_sidecars.items():
            if not (folder / name).exists():
                sidecar.copy_to(folder / name)

    def copy_to(self, target: Path) -> None:
        clone(self.path, target)
        self.require_unchanged()

    def link_at(self, target: Path) -> None:
        """Link to the file instead of copying it. Only our own read-only ffmpeg calls may."""
        target.symlink_to(self.path)

    @property
    def ready_zfs_copy(self) -> ZfsCopy | None:
        """Return the ZFS copy, if it is unused and was cloned from the bytes that were hashed."""
        with suppress(OSError):
            found = self.zfs_copy and self.zfs_copy.path.lstat()
            # Through a second link, one run would write to another's file.
            if found and found.st_nlink == 1 and signature(found) == self.signature:
                return self.zfs_copy
        return None

    def hand_over(self, target: Path) -> None:
        """Put a disposable file at `target`: the ZFS copy if it is ready, or else a new copy."""
        if zfs_copy := self.ready_zfs_copy:
            with suppress(OSError):
                # A subject must not be able to tell it from a copy.
                os.chown(zfs_copy.path, os.getuid(), os.getgid())
                zfs_copy.path.chmod(0o644)
                os.utime(zfs_copy.path)
                zfs_copy.path.rename(target)
                return
        self.copy_to(target)


def stem_of(name: str) -> str:
    """Return a name or a relative path without its extension."""
    return name.removesuffix(PurePosixPath(name).suffix)
