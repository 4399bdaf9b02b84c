"""Moves the clips of renamed samples to their new names, with all that is known of them."""

from collections.abc import Mapping

from corpus_tasks.engine.store import Result
from corpus_tasks.model.catalog import ClipEntry, render_entry
from corpus_tasks.model.methods import Method
from corpus_tasks.model.renames import known_by, renames
from corpus_tasks.stages.clip_job import TRIALS
from corpus_tasks.stages.old_clips import STAGE, OldClips

_UNPROVED = "moved"  # in place of a key: a subject may care about a file's name


def planned_moves(
    clips: Mapping[str, ClipEntry], samples: Mapping[str, str], occupied: set[str]
) -> dict[str, str]:
    """Return the new name of each clip whose sample has moved.

    `samples` gives each sample's hash. `occupied` has the names of the files in reduced/.
    """
    old = {name: known_by() for name in occupied}
    old |= {name: known_by(entry.source_blake3) for name, entry in clips.items()}
    return renames(old, {name: known_by(digest) for name, digest in samples.items()})


def move_clips(
    old_clips: OldClips, clips: Mapping[str, ClipEntry], moves: Mapping[str, str]
) -> None:
    """Move these clips. All leave their places first, since two samples may have traded names."""
    workspace = old_clips.workspace
    store, outputs, reduced = workspace.store, workspace.writer, workspace.layout.reduced
    trials = {old: store.latest(TRIALS, old) for old in moves}
    waiting = {}
    for old in moves:
        waiting[old] = old_clips.hold(reduced / old, clips[old].clip_blake3)
        outputs.prune_folders(reduced / old, reduced)
    store.retire(STAGE, moves)
    for old, new in moves.items():
        entry = clips[old].model_copy(update={"file": new})
        store.commit(STAGE, new, Result(_UNPROVED, render_entry(entry), entry.clip_blake3))
        if tried := trials[old]:
            store.commit(TRIALS, new, tried)
        # Two clips with the same bytes wait as one. The second is cut again.
        if waiting[old].exists():
            outputs.move(waiting[old], reduced / new)
            outputs.prune_folders(waiting[old], reduced)
        if entry.method is not Method.EXISTING:
            outputs.adopt(reduced / new, entry.clip_blake3)
        workspace.journal.note(f"{old} is now {new}: its clip has moved with it.")
