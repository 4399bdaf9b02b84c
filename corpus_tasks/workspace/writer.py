"""Writes into the collections. What this program did not write is set aside, never lost."""

import contextlib
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.files import replacing, write_atomically
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.model.layout import Layout
from corpus_tasks.workspace.jobs import Journal


@dataclass(frozen=True, slots=True)
class CollectionWriter:
    layout: Layout
    file_cache: FileCache
    journal: Journal
    dry: bool
    require_safe: Callable[[], None]  # raises if a write could reach a sample
    _moving: threading.Lock = field(default_factory=threading.Lock)

    def publish(self, target: Path, content: bytes) -> None:
        digest = hash_bytes(content)
        if self._make_way(target, digest):
            write_atomically(target, content)
            self.file_cache.wrote(target, digest)

    def install(
        self, target: Path, file: HashedFile, retire: Callable[[Path], None] | None = None
    ) -> None:
        """Put a copy of `file` at `target`. `retire` first takes away any other file there."""
        if self.dry or self.file_cache.digest(target) == file.digest:
            return
        self._require_safe()
        with replacing(target) as partial:
            file.copy_to(partial)
            self.file_cache.stats.refresh(target)
            if retire and self.file_cache.digest(target) not in (None, file.digest):
                retire(target)
            self._make_way(target, file.digest)
        self.file_cache.wrote(target, file.digest)

    def adopt(self, target: Path, digest: str) -> None:
        """Count these bytes as this program's own: it can make them again."""
        self.file_cache.store.save_written(self.file_cache.name_of(target), digest)

    def is_ours(self, target: Path) -> bool:
        digest = self.file_cache.digest(target)
        return bool(digest and self.file_cache.store.wrote(self.file_cache.name_of(target), digest))

    def remove_own(self, targets: Iterable[Path]) -> list[str]:
        """Delete those of these files that this program wrote, and name them."""
        own = [target for target in targets if self.is_ours(target)]
        for target in own:
            self.remove(target)
        return [self.layout.shown(target) for target in own]

    def remove(self, path: Path) -> None:
        """Delete a file that is known to be of no loss."""
        if not self.dry:
            self._require_safe()
            path.unlink()
            self.file_cache.stats.refresh(path)

    def move(self, path: Path, target: Path) -> None:
        """Move a file within a collection. Another file at `target` is set aside."""
        if self.dry:
            return
        digest = self.file_cache.digest(path)
        if os.path.lexists(target):
            self.set_aside(target, "is in the way")
        self._require_safe()
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():  # A relative link would lead nowhere from its new folder.
            target.symlink_to(path.resolve())
            path.unlink()
        else:
            shutil.move(path, target)
        self.file_cache.stats.refresh(path)
        if digest:
            self.file_cache.wrote(target, digest)

    def set_aside(self, path: Path, why: str) -> None:
        if self.dry:
            return
        self._require_safe()
        shown = self.layout.shown(path)
        relative = shown if path.is_relative_to(self.layout.root) else path.name
        # Numbered folders, since a name may have no room for a suffix.
        folders = (self.layout.set_aside / (str(n) if n > 1 else "") for n in count(1))
        with self._moving:
            target = next(at / relative for at in folders if _is_free(at / relative))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)
        self.file_cache.stats.refresh(path)
        self.journal.note(f"{shown} {why}: moved to {self.layout.shown(target)}")

    def prune_folders(self, path: Path, top: Path) -> None:
        """Remove the folders above `path` that are now empty."""
        with contextlib.suppress(OSError):
            for folder in () if self.dry else path.relative_to(top).parents[:-1]:
                (top / folder).rmdir()

    def _require_safe(self) -> None:
        with self._moving:
            self.require_safe()

    def _make_way(self, target: Path, digest: str) -> bool:
        """Set aside what would be lost, and return whether there is anything to write."""
        if self.dry:
            return False
        # The file is looked at anew, since hours may have passed since the run began.
        self.file_cache.stats.refresh(target)
        present = self.file_cache.digest(target)
        if present != digest:
            self._require_safe()
        if present and present != digest and not self.is_ours(target):
            self.set_aside(target, "is not what corpus-tasks wrote there")
        # Before the write, so that a crash in between cannot make our own file look foreign.
        self.adopt(target, digest)
        return present != digest


def _is_free(path: Path) -> bool:
    return not os.path.lexists(path) and not any(parent.is_file() for parent in path.parents)
