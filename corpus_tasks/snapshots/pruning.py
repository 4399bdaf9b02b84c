"""Decides what `gc` may remove. It removes nothing itself, so a dry run shows the same."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.reduce.locating import scan_keys
from corpus_tasks.snapshots.gathering import collections_of
from corpus_tasks.snapshots.manifest import Snapshot, SnapshotFile
from corpus_tasks.snapshots.snapshot_store import SnapshotStore
from corpus_tasks.subjects.runner import raw_key, tracks_key
from corpus_tasks.workspace.samples import sort_out
from corpus_tasks.workspace.workspace import Workspace

# A change is seldom undone later than this, and then it only costs a run of the subject.
RECENT_DAYS = 30

_KEY = re.compile("[0-9a-f]{64}")


@dataclass(slots=True)
class Pruning:
    """A plan of what becomes of each snapshot. All lists have the newest first."""

    kept: list[Snapshot]
    needed: list[Snapshot] = field(default_factory=list)  # old, but the newest with a needed file
    out_of_reach: list[Snapshot] = field(default_factory=list)  # old, on a ZFS that does not answer
    # These are the rest, each with the samples of which it has the last stored copy.
    old: list[tuple[Snapshot, list[str]]] = field(default_factory=list)


def plan_pruning(
    snapshot_store: SnapshotStore, snapshots: Sequence[Snapshot], keep: int, needed: Collection[str]
) -> Pruning:
    """Return which snapshots to keep and which to remove.

    `snapshots` has the oldest first, and `needed` has the hashes that must stay restorable.
    """
    newest_first = snapshots[::-1]
    plan, old = Pruning(list(newest_first[:keep])), []
    held = {frozen.blake3 for each in plan.kept for frozen in snapshot_store.restorable(each) or ()}
    for snapshot in newest_first[keep:]:
        if (files := snapshot_store.restorable(snapshot)) is None:
            plan.out_of_reach.append(snapshot)
        elif any(frozen.blake3 in needed and frozen.blake3 not in held for frozen in files):
            plan.needed.append(snapshot)
            held.update(frozen.blake3 for frozen in files)
        else:
            old.append((snapshot, _samples_among(files, snapshot_store.workspace)))
    for snapshot, samples in old:
        plan.old.append((snapshot, [at.file for at in samples if at.blake3 not in held]))
        held.update(frozen.blake3 for frozen in samples)
    return plan


def _samples_among(files: Iterable[SnapshotFile], workspace: Workspace) -> list[SnapshotFile]:
    """Return the files that are samples. Excluded ones count, as they may once have been."""
    top = f"{workspace.layout.full.name}/"
    by_name = {at.file.removeprefix(top): at for at in files if at.file.startswith(top)}
    settings = workspace.settings.samples.model_copy(update={"exclude": ()})
    return [by_name[name] for name in sort_out(by_name, settings)[0]]


def unneeded_outputs(workspace: Workspace, snapshots: Iterable[Snapshot]) -> list[Path]:
    """Return the old raw outputs of other builds, or of files that are nowhere any more."""
    builds, long_ago = workspace.builds, time.time() - RECENT_DAYS * 86400
    cached = (at for at in builds.cache.places() if _KEY.fullmatch(at.name))
    old = [at for at in cached if at.stat().st_mtime < long_ago]
    # With full/ unmounted or no build pinned, there is no telling what is needed.
    if not (old and workspace.samples.all_names and builds.reference_is_known):
        return []
    if workspace.samples.digests.unreadable:
        return []
    previous = [builds.spec(builds.pin.previous)] if builds.pin and builds.pin.previous else []
    files = {*_present(workspace), *_frozen(snapshots)}
    needed = {raw_key(file, each.build) for each in (builds.reference, *previous) for file in files}
    needed.update(key for file in files for key in (tracks_key(file), *scan_keys(file)))
    return [at for at in old if at.name not in needed]


def bytes_in(paths: Iterable[Path]) -> int:
    return sum(
        part.lstat().st_size for at in paths for part in (at, *at.rglob("*")) if part.is_file()
    )


def _present(workspace: Workspace) -> Iterator[HashedFile]:
    for folder in collections_of(workspace).values():
        tree = workspace.file_cache.stats.tree(folder)
        for name, digest in workspace.file_cache.digests(
            tree, workspace.samples.media_in(folder)
        ).of.items():
            yield workspace.samples.file_in(folder, name, digest)


def _frozen(snapshots: Iterable[Snapshot]) -> Iterator[HashedFile]:
    return (_known_as(each.file, each.blake3) for snapshot in snapshots for each in snapshot.files)


def _known_as(name: str, digest: str) -> HashedFile:
    """Return a stand-in for a file, with only the fields that its cache key depends on."""
    return HashedFile(Path(), os.path.basename(name), digest, "")
