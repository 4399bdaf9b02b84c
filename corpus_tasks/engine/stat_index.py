"""The stat signatures of everything that a run looked at.

If none of them has changed, the next run has nothing to do, and can tell without opening a file.
Inputs are noted before they are read, so a change during a run is seen by the next one.
"""

import os
import stat
from pathlib import Path

from corpus_tasks.engine.hashing import hash_bytes, settle, signature
from corpus_tasks.errors import CorpusError

# This is the signature of a link that leads nowhere, such as to an unmounted disk.
DANGLING = "0:dangling"


class Tree:
    """The files under a folder, by relative path. Links are followed, but never in a circle."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, str] = {}
        self.links: list[str] = []
        self.folder_ids: set[tuple[int, int]] = set()
        if folder.is_dir():
            self._scan("", ())

    def _scan(self, prefix: str, above: tuple[tuple[int, int], ...]) -> None:
        try:
            handle = os.open(f"{self.folder}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            if prefix.startswith((".", "lost+found/")):
                return
            raise CorpusError(
                f"cannot list {self.folder / prefix}: {error.strerror}. Make it readable."
            ) from error
        try:
            own = os.fstat(handle)
            if (identity := (own.st_dev, own.st_ino)) in above:
                return
            self.folder_ids.add(identity)
            folders = self._note_files(handle, prefix)
        finally:
            os.close(handle)
        for folder in folders:
            self._scan(f"{folder}/", (*above, identity))

    def _note_files(self, handle: int, prefix: str) -> list[str]:
        folders = []
        with os.scandir(handle) as entries:
            for entry in entries:
                name = prefix + entry.name
                if entry.is_symlink():
                    self.links.append(name)
                try:
                    found = entry.stat()
                except OSError:
                    self.files[name] = DANGLING
                    continue
                if stat.S_ISREG(found.st_mode):
                    self.files[name] = signature(found)
                elif stat.S_ISDIR(found.st_mode) and entry.name != ".zfs":
                    folders.append(name)
        return folders

    def size(self, name: str) -> int:
        return int(self.files[name].partition(":")[0])


class StatIndex:
    """The signatures of the files and trees that a run has looked at so far."""

    def __init__(self) -> None:
        self.trees: dict[Path, Tree] = {}
        self.files: dict[Path, str] = {}

    def tree(self, folder: Path) -> Tree:
        if folder not in self.trees:
            self.trees[folder] = Tree(folder)
        return self.trees[folder]

    def note(self, path: Path) -> str:
        """Return the file's signature when it was first looked at, or "" if it is absent."""
        if path not in self.files:
            for tree, name in self._trees_holding(path):
                return tree.files.get(name) or _signature(path, settled=True)
            self.files[path] = _signature(path, settled=True)
        return self.files[path]

    def refresh(self, path: Path) -> str:
        """Record a change that this run made, and return the file's new signature."""
        now = _signature(path, settled=False)
        if path in self.files:
            self.files[path] = now
        for tree, name in self._trees_holding(path):
            if now:
                tree.files[name] = now
            else:
                tree.files.pop(name, None)
        return now

    def _trees_holding(self, path: Path) -> list[tuple[Tree, str]]:
        """Return the trees that hold this file, each with the name that it has there."""
        names = ((tree, str(path).removeprefix(f"{at}/")) for at, tree in [*self.trees.items()])
        return [(tree, name) for tree, name in names if name != str(path)]

    def fingerprint(self) -> str:
        lines = [f"{path}\0{found}" for path, found in self.files.items()]
        for tree in self.trees.values():
            lines.append(str(tree.folder))
            lines += map("\0".join, tree.files.items())
        return hash_bytes(os.fsencode("\0\0".join(sorted(lines))))


def _signature(path: Path, *, settled: bool) -> str:
    try:
        found = path.stat()
    except OSError:
        return ""
    if settled:
        settle(found)
    return signature(found)
