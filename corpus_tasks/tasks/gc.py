"""`doit gc` frees old snapshots and cached runs."""

from contextlib import nullcontext
from dataclasses import dataclass

from corpus_tasks.check.baseline import Baselines, as_side, needed_digests
from corpus_tasks.engine.files import remove_tree
from corpus_tasks.engine.zfs import ZfsRefused
from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.report.words import size
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.snapshots.pruning import bytes_in, plan_pruning, unneeded_outputs
from corpus_tasks.snapshots.snapshot_store import SnapshotStore, open_snapshot_store
from corpus_tasks.subjects.output_frames import frames_key
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options:
    keep: int | None = option("Keep this many of the newest snapshots.", value="N")
    dry_run: bool = option("Say what would go, and remove nothing.", False)
    drop_last_copies: bool = option("Remove even a sample's last stored copy.", False)
    unshared: bool = option("Vouch that no other workspace uses these snapshots or cache.", False)

    @property
    def verb(self) -> str:
        return "Would remove" if self.dry_run else "Removed"


_IF_UNSHARED = "If no other workspace uses them, pass --unshared."


def run(session: Session, options: Options) -> None:
    if options.keep == 0:
        raise WrongCall("gc: --keep is at least 1, since a snapshot may be a sample's last copy.")
    snapshot_store = open_snapshot_store(session.workspace)
    with snapshot_store.locked() if snapshot_store.folder.exists() else nullcontext():
        snapshot_store.require_no_stray_manifest()
        snapshots, needed = snapshot_store.manifests(), needed_digests(session.workspace)
        if snapshot_store.zfs and snapshot_store.zfs.holds_samples:
            clones = snapshot_store.zfs.clones
            for name in clones.leftovers() if options.dry_run else clones.sweep():
                session.note(f"{options.verb} {name}, which an earlier run left.")
        gone = _prune(session, snapshot_store, options, snapshots, needed)
        # Only now that their manifests are gone, so that a kill leaves none without its files.
        _sweep(
            session, snapshot_store, options, [each for each in snapshots if each.name not in gone]
        )


def _prune(
    session: Session,
    snapshot_store: SnapshotStore,
    options: Options,
    snapshots: list[Snapshot],
    needed: set[str],
) -> set[str]:
    """Remove the workspace's old snapshots, and return their names."""
    own = [
        each for each in snapshots if options.unshared or snapshot_store.ownership.may_remove(each)
    ]
    if others := len(snapshots) - len(own):
        count = counted(others, "snapshot")
        session.note(f"Left {count} that may be another workspace's. {_IF_UNSHARED}")
    plan = plan_pruning(
        snapshot_store,
        own,
        options.keep or snapshot_store.workspace.settings.snapshots.keep,
        needed,
    )
    for snapshot in plan.needed:
        session.note(f"Spared the snapshot {snapshot.name}: a baseline or an anchor needs it.")
    for snapshot in plan.out_of_reach:
        session.note(
            f"Spared the snapshot {snapshot.name}: {snapshot.zfs} is out of reach, so gc cannot "
            f"tell what it holds. If its dataset is gone, delete snapshots/{snapshot.name}.json."
        )
    gone = set()
    for snapshot, samples in plan.old:
        listed = "".join(f"\n  {name}" for name in samples)
        if samples and not options.drop_last_copies:
            session.note(
                f"Spared the snapshot {snapshot.name}, until you pass --drop-last-copies. "
                f"It has the last stored copy of:{listed}"
            )
        elif options.dry_run or _discarded(session, snapshot_store, snapshot):
            lost = f", with the last stored copy of:{listed}" if samples else "."
            session.note(f"{options.verb} the snapshot {snapshot.name}{lost}")
            gone.add(snapshot.name)
    return gone


def _sweep(
    session: Session, snapshot_store: SnapshotStore, options: Options, staying: list[Snapshot]
) -> None:
    """Remove the stored files and the cached outputs that nothing needs."""
    workspace = session.workspace
    objects, outputs = snapshot_store.portable.unused(staying), unneeded_outputs(workspace, staying)
    frames = _accepted_frames(session)
    outputs = [place for place in outputs if place.name not in frames]
    if objects and not options.unshared and snapshot_store.portable.may_be_shared:
        count, objects = counted(len(objects), "stored file"), []
        session.note(f"Left {count}, since a link leads to snapshots/objects/. {_IF_UNSHARED}")
    if outputs and not (options.unshared or snapshot_store.ownership.contains(outputs[0])):
        count, outputs = counted(len(outputs), "cached output"), []
        session.note(f"Left {count}, since the cache is outside the workspace. {_IF_UNSHARED}")
    session.note(
        f"{options.verb} {counted(len(objects), 'stored file')} ({size(bytes_in(objects))}) and "
        f"{counted(len(outputs), 'cached output')} ({size(bytes_in(outputs))}); "
        f"{counted(len(staying), 'snapshot')} kept."
    )
    if not options.dry_run:
        for path in objects:
            path.unlink()
        for path in outputs:
            remove_tree(path)


def _accepted_frames(session: Session) -> set[str]:
    """Return the cache keys of the baseline's frames, which a later build cannot make again."""
    accepted = as_side(Baselines(session.workspace).current).observations.values()
    outputs = (output for seen in accepted for output in seen.outputs or ())
    return {frames_key(media) for output in outputs for media in output.media}


def _discarded(session: Session, snapshot_store: SnapshotStore, snapshot: Snapshot) -> bool:
    try:
        snapshot_store.discard(snapshot)
    except ZfsRefused as refusal:
        session.journal.problem(snapshot.name, str(refusal))
        return False
    return True
