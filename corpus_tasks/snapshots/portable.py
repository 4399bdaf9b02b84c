"""The back end for any file system: each distinct content once, as snapshots/objects/AB/HASH.

An object is a reflink or a copy. A hard link would change with its sample. Objects are checked
through the stat cache whenever they are used, and the next snapshot replaces a damaged one.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpus_tasks.engine.file_cache import Digests
from corpus_tasks.engine.files import is_partial, replacing, write_atomically
from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.stat_index import Tree
from corpus_tasks.engine.zfs import Mounts
from corpus_tasks.errors import CorpusError
from corpus_tasks.snapshots.backend import Choose, Contents, Fault, StoredFiles
from corpus_tasks.snapshots.copies import copy_exactly, require_room
from corpus_tasks.snapshots.manifest import Snapshot, SnapshotFile
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

_OBJECT = re.compile("[0-9a-f]{2}/[0-9a-f]{64}")
# This file tells the workspace that holds the folder that another one also stores into it.
_SHARED_MARKER = "shared.txt"


@dataclass(frozen=True, slots=True)
class PortableBackend:
    """The back end that keeps each distinct content as one object in a folder."""

    folder: Path
    workspace: Workspace

    def keep(self, name: str, files: Mapping[str, HashedFile]) -> StoredFiles:
        self.store(files)
        frozen = (
            SnapshotFile(file=path, blake3=at.digest, bytes=at.size) for path, at in files.items()
        )
        return StoredFiles(tuple(frozen))

    def mend(self, snapshot: Snapshot, files: Mapping[str, HashedFile]) -> bool:
        if not snapshot.zfs:
            self.store(files)
        return not snapshot.zfs

    def has(self, snapshot: Snapshot) -> bool:
        return True

    @contextmanager
    def opened(self, snapshot: Snapshot, choose: Choose, *, to_run: bool) -> Iterator[Contents]:
        yield self.contents(chosen(snapshot, choose))

    def release(self, snapshot: Snapshot) -> None:
        """Do nothing, since a portable snapshot has only shared objects."""

    def store(self, files: Mapping[str, HashedFile]) -> None:
        if self._is_linked and not self._has_shared_marker:
            write_atomically(
                self.folder / _SHARED_MARKER, b"A workspace uses this folder through a link.\n"
            )
        if not (new := self._lacking(files)):
            return
        keep_out_of_git(self.folder)
        for name in self._tree.files:
            if is_partial(Path(name)):
                (self.folder / name).unlink(missing_ok=True)
        require_room(self.folder, new.values())
        jobs = [Job(path, file.size, partial(self._add, file)) for path, file in new.items()]
        self.workspace.jobs.run("store", jobs)
        if self._lacking(new):
            raise CorpusError("not every file could be stored, so no snapshot was made.")

    def contents(self, files: Collection[SnapshotFile]) -> Contents:
        found, contents = self._examine(frozen.blake3 for frozen in files), Contents()
        for frozen in files:
            name, base_name = _name_of(frozen.blake3), frozen.file.rpartition("/")[2]
            if found.of.get(name) == frozen.blake3:
                contents.files[frozen.file] = HashedFile(
                    self.folder / name, base_name, frozen.blake3, self._tree.files[name]
                )
            else:
                state = "damaged" if name in found.of else "missing"
                reason = found.unreadable.get(name) or f"its stored copy is {state}"
                contents.faults.append(Fault(frozen.file, reason))
        return contents

    def missing(self, snapshot: Snapshot) -> list[Fault]:
        """Return the faults that show without reading a byte."""
        faults = []
        for frozen in (each for each in snapshot.files if not each.in_dataset):
            if (name := _name_of(frozen.blake3)) not in self._tree.files:
                faults.append(Fault(frozen.file, "its stored copy is missing"))
            elif self._tree.size(name) != frozen.size:
                faults.append(Fault(frozen.file, "its stored copy is damaged"))
        return faults

    def unused(self, snapshots: Iterable[Snapshot]) -> list[Path]:
        """Return the objects that none of these snapshots uses, and what killed runs left there."""
        digests = {at.blake3 for each in snapshots for at in each.files if not at.in_dataset}
        return [
            self.folder / name
            for name in self._tree.files
            if (_OBJECT.fullmatch(name) and name[3:] not in digests) or is_partial(Path(name))
        ]

    @property
    def may_be_shared(self) -> bool:
        """Return whether manifests in another folder may depend on these objects."""
        return self._is_linked or self._has_shared_marker

    @property
    def _is_linked(self) -> bool:
        links_to_folders = {*self._tree.links} - self._tree.files.keys()
        real = Path(os.path.realpath(self.folder))
        return self.folder.is_symlink() or bool(links_to_folders) or Mounts().point_of(real) == real

    @property
    def _has_shared_marker(self) -> bool:
        return (self.folder / _SHARED_MARKER).exists()

    @property
    def _tree(self) -> Tree:
        return self.workspace.file_cache.stats.tree(self.folder)

    def _examine(self, digests: Iterable[str]) -> Digests:
        return self.workspace.file_cache.digests(
            self._tree, {*map(_name_of, digests)} & self._tree.files.keys()
        )

    def _lacking(self, files: Mapping[str, HashedFile]) -> dict[str, HashedFile]:
        """Return one file for each content that has no intact object."""
        found = self._examine(file.digest for file in files.values()).of
        paths = {file.digest: path for path, file in files.items()}
        lacking = (path for digest, path in paths.items() if found.get(_name_of(digest)) != digest)
        return {path: files[path] for path in lacking}

    def _add(self, file: HashedFile) -> None:
        target = self.folder / _name_of(file.digest)
        with replacing(target) as arriving:
            copy_exactly(file, arriving)
            # Read-only, and no less private than the file was.
            arriving.chmod(file.path.stat().st_mode & 0o044 | 0o400)
        self.workspace.file_cache.wrote(target, file.digest)


def chosen(snapshot: Snapshot, choose: Choose) -> list[SnapshotFile]:
    by_path = {frozen.file: frozen for frozen in snapshot.files}
    return [by_path[path] for path in choose([*by_path])]


def _name_of(digest: str) -> str:
    return f"{digest[:2]}/{digest}"
