"""What `gc` may remove. Deciding is apart from removing, so that a dry run shows the same."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.snapshots.gathering import collections_of
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.subjects.lab import Specimen, raw_key, tracks_key

# A change is seldom undone later than this, and then it only costs a run of the subject.
RECENT_DAYS = 30

_KEY = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Pruning:
    kept: tuple[Snapshot, ...]
    spared: tuple[Snapshot, ...]  # too old, but the newest to hold a file that is needed
    doomed: tuple[Snapshot, ...]


def plan_pruning(snapshots: Sequence[Snapshot], keep: int, needed: Collection[str]) -> Pruning:
    """`snapshots` has the oldest first, and `needed` the hashes that must stay restorable."""
    kept, spared, doomed = snapshots[-keep:], [], []
    lacking = set(needed) - _digests_in(kept)
    for snapshot in reversed(snapshots[:-keep]):
        if held := lacking & _digests_in([snapshot]):
            lacking -= held
            spared.append(snapshot)
        else:
            doomed.append(snapshot)
    return Pruning(tuple(kept), tuple(reversed(spared)), tuple(reversed(doomed)))


def _digests_in(snapshots: Iterable[Snapshot]) -> set[str]:
    return {frozen.blake3 for snapshot in snapshots for frozen in snapshot.files}


def unneeded_outputs(workspace: Workspace, snapshots: Iterable[Snapshot]) -> list[Path]:
    """The old raw outputs of other builds, or of files that are nowhere any more."""
    builds, long_ago = workspace.builds, time.time() - RECENT_DAYS * 86400
    cached = (at for at in builds.cache.places() if _KEY.fullmatch(at.name))
    old = [at for at in cached if at.stat().st_mtime < long_ago]
    # With full/ unmounted or no build pinned, there is no telling what is needed.
    if not (old and workspace.all_samples and builds.reference_is_known):
        return []
    if workspace.sample_digests.unreadable:
        return []
    previous = [builds.blueprint(builds.pin.previous)] if builds.pin and builds.pin.previous else []
    files = {*_present(workspace), *_frozen(snapshots)}
    needed = {raw_key(file, each.build) for each in (builds.reference, *previous) for file in files}
    needed.update(map(tracks_key, files))
    return [at for at in old if at.name not in needed]


def bytes_in(paths: Iterable[Path]) -> int:
    return sum(
        part.lstat().st_size for at in paths for part in (at, *at.rglob("*")) if part.is_file()
    )


def _present(workspace: Workspace) -> Iterator[Specimen]:
    for folder in collections_of(workspace).values():
        tree = workspace.memory.survey.tree(folder)
        for name, digest in workspace.memory.digests(tree, workspace.media_in(folder)).of.items():
            yield _known_as(name, digest)


def _frozen(snapshots: Iterable[Snapshot]) -> Iterator[Specimen]:
    return (_known_as(each.file, each.blake3) for snapshot in snapshots for each in snapshot.files)


def _known_as(name: str, digest: str) -> Specimen:
    """All of a specimen that its key in the cache depends on."""
    return Specimen(Path(), os.path.basename(name), digest, "")
