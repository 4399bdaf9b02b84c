"""Reads files through the stat cache, so a file is hashed once until its signature changes."""

import contextlib
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.engine.hashing import hash_file, key_of, require_unchanged, settle
from corpus_tasks.engine.stat_index import DANGLING, StatIndex, Tree
from corpus_tasks.engine.store import Result, Store
from corpus_tasks.errors import BadFile, CorpusError, Incomplete

_REMEMBERED = "remembered"


@dataclass(slots=True)
class Digests:
    """The hashes of several files by name, and the files that could not be read."""

    of: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # why, by name


@dataclass(frozen=True, slots=True)
class FileCache:
    """A cache of file hashes and other computed values, which is kept in the store."""

    root: Path  # names are stored relative to this, so that a workspace can move
    store: Store
    stats: StatIndex
    afresh: bool = False  # makes `remember` compute every value again

    def read(self, path: Path) -> bytes | None:
        """Return a small input's content, or None if it is absent."""
        self.stats.note(path)
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return path.read_bytes()
        if path.is_symlink():
            raise BadFile(f"{self.name_of(path)} is a link that leads nowhere. Mount its disk.")
        return None

    def digest(self, path: Path) -> str | None:
        """Return a file's hash, or None if it is absent."""
        if (signature := self.stats.note(path)) in ("", DANGLING):
            return None
        known, _, digest = self.store.hash_of(self.name_of(path)).partition(" ")
        return digest if known == signature else self._hash(path, signature)

    def digests(self, tree: Tree, names: Iterable[str]) -> Digests:
        """Return the hashes of many files of one tree. Unknown ones are read in parallel."""
        prefix = self.name_of(tree.folder) + "/"
        known, found, unknown = self.store.hashes(prefix), Digests(), []
        for name in names:
            signature, _, digest = known.get(prefix + name, "").partition(" ")
            if signature == tree.files[name]:
                found.of[name] = digest
            else:
                unknown.append(name)

        def read(name: str) -> None:
            try:
                found.of[name] = self._hash(tree.folder / name, tree.files[name])
            except OSError as error:
                found.unreadable[name] = f"cannot read it: {error.strerror}. Make it readable."
            except Incomplete as error:
                found.unreadable[name] = str(error)

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            list(pool.map(read, unknown))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return found

    def wrote(self, path: Path, digest: str) -> None:
        """Record the hash of a file that this run has just written, so that it need not be read."""
        self.store.save_hash(self.name_of(path), self.stats.refresh(path), digest)

    def recall(self, *about: object) -> bytes | None:
        found = self.store.recall(_REMEMBERED, key_of(*about), "")
        return found.value if found else None

    def keep(self, value: bytes, *about: object) -> bytes:
        self.store.commit(_REMEMBERED, key_of(*about), Result("", value))
        return value

    def remember(self, work: Callable[[], bytes], *about: object) -> bytes:
        """Return the result of `work`, which is computed only once for the values in `about`."""
        known = None if self.afresh else self.recall(*about)
        return self.keep(work(), *about) if known is None else known

    def name_of(self, path: Path) -> str:
        return str(path).removeprefix(f"{self.root}/")

    def _hash(self, path: Path, signature: str) -> str:
        if path.is_dir():
            raise CorpusError(f"{self.name_of(path)} is a folder, not a file. Move it away.")
        settle(path.stat())
        digest = hash_file(path)
        require_unchanged(path, signature)
        self.store.save_hash(self.name_of(path), signature, digest)
        return digest
