"""On ZFS, disposable copies come from a clone, so no sample's bytes are copied."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from corpus_tasks.engine.clones import Clones
from corpus_tasks.engine.hashed_file import HashedFile, ZfsCopy
from corpus_tasks.engine.zfs import Mounts, ZfsRefused
from corpus_tasks.errors import Unavailable
from corpus_tasks.workspace.builds import owner_of
from corpus_tasks.workspace.workspace import Workspace


def clones_of(workspace: Workspace, dataset: str) -> Clones:
    """Return the dataset's clones, mounted beside scratch so that clearing it skips them."""
    mounts = workspace.scratch.folder.with_name(f"{workspace.scratch.folder.name}-clones")
    clones = Clones(dataset, owner_of(workspace.layout), mounts, workspace.journal.remind)
    return clones.for_a_reader() if workspace.dry else clones


@contextmanager
def with_zfs_copies(
    workspace: Workspace, files: Mapping[str, HashedFile]
) -> Iterator[dict[str, HashedFile]]:
    """Yield the same files, each on the dataset with a copy in a clone until the block ends."""
    dataset = None if workspace.dry else workspace.settings.snapshots.dataset
    paths = paths_on(dataset, files) if dataset else {}
    spared = dict(files)
    with ExitStack() as stack:
        if dataset and paths:
            try:
                top = stack.enter_context(clones_of(workspace, dataset).of_now())
                spared |= {name: with_zfs_copy(files[name], top, at) for name, at in paths.items()}
            except (ZfsRefused, Unavailable) as refusal:
                workspace.journal.note(f"Samples are copied, not cloned: {refusal}")
        yield spared


def paths_on(dataset: str, files: Mapping[str, HashedFile]) -> dict[str, str]:
    """Return the path in this very dataset of each file whose bytes are there."""
    mounts = Mounts()
    places = {name: mounts.place_of(file.path) for name, file in files.items()}
    return {name: at.path for name, at in places.items() if at and at.dataset == dataset}


def with_zfs_copy(file: HashedFile, top: Path, path: str) -> HashedFile:
    """Return the file with its copy under the clone's `top`.

    A link in the clone could lead back to the sample, so none is followed.
    """
    twin = top / path
    if Path(os.path.realpath(twin)) != twin:
        return file
    return replace(file, zfs_copy=ZfsCopy(twin, top / ".corpus-scratch"))
