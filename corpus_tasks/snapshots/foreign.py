"""Reads a ZFS snapshot that has no manifest: its files are where the workspace has them today."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from corpus_tasks.engine.files import is_partial
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_file, signature
from corpus_tasks.engine.stat_index import Tree
from corpus_tasks.snapshots.backend import Choose, Contents, Fault
from corpus_tasks.snapshots.gathering import collections_of, companions_of
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.workspace.workspace import Workspace

# Two writes closer together than this may leave one signature, with the snapshot between them.
_TICK_SECONDS = 2


def foreign_contents(
    workspace: Workspace,
    snapshot: Snapshot,
    choose: Choose,
    view: Path,
    path_of: Callable[[Path], str | None],
) -> Contents:
    """Return the chosen files of a snapshot that has no manifest.

    `view` is the top of its clone, and `path_of` tells where in it a workspace's path is.
    """
    paths: dict[str, Path] = {}
    for collection, folder in collections_of(workspace).items():
        if inside := path_of(folder):
            names = (name for name in Tree(view / inside).files if not is_partial(Path(name)))
            paths |= {f"{collection}/{name}": view / inside / name for name in names}
    for name, path in companions_of(workspace).items():
        if (inside := path_of(path)) and (view / inside).is_file():
            paths[name] = view / inside
    contents, made = Contents(), datetime.fromisoformat(snapshot.created).timestamp()
    for name in choose(sorted(paths)):
        real = Path(os.path.realpath(paths[name]))
        if not (real.is_relative_to(view) and real.is_file()):
            contents.faults.append(Fault(name, "it is a link that leads out of the snapshot"))
            continue
        try:
            contents.files[name] = _hashed_file(workspace, name, real, made)
        except OSError as error:
            contents.faults.append(Fault(name, f"it cannot be read: {error.strerror}"))
    return contents


def _hashed_file(workspace: Workspace, name: str, path: Path, made: float) -> HashedFile:
    """Return the file with its hash, from the store if it has not changed since the snapshot.

    That works because a clone keeps its files' signatures.
    """
    stat = path.stat()
    known, _, digest = workspace.store.hash_of(name).partition(" ")
    if known != signature(stat) or stat.st_ctime + _TICK_SECONDS >= made:
        digest = hash_file(path)
    return HashedFile(path, name.rpartition("/")[2], digest, signature(stat))
