"""`doit gc`"""

from dataclasses import dataclass

from corpus_tasks.engine.files import remove_tree
from corpus_tasks.engine.zfs import ZfsRefused
from corpus_tasks.errors import WrongCall
from corpus_tasks.report.words import counted, size
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.snapshots.pruning import bytes_in, plan_pruning, unneeded_outputs
from corpus_tasks.snapshots.shelf import Shelf, open_shelf
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session
from corpus_tasks.verdicts.baseline import needed_digests


@dataclass(frozen=True)
class Options:
    keep: int | None = option("Keep this many of the newest snapshots.", value="N")
    dry_run: bool = option("Say what would go, and remove nothing.", False)


def run(session: Session, options: Options) -> None:
    if options.keep == 0:
        raise WrongCall("gc: --keep is at least 1, since a snapshot may be a sample's last copy.")
    workspace, shelf = session.workspace, open_shelf(session.workspace)
    shelf.require_no_stray_manifest()
    keep = options.keep or workspace.settings.snapshots.keep
    plan = plan_pruning(shelf.manifests(), keep, needed_digests(workspace))
    outputs = unneeded_outputs(workspace, (*plan.kept, *plan.spared))
    verb = "Would remove" if options.dry_run else "Removed"

    if shelf.zfs and shelf.zfs.holds_samples:
        for name in shelf.zfs.clones.leftovers() if options.dry_run else shelf.zfs.clones.sweep():
            session.note(f"{verb} {name}, which an earlier run left.")
    for snapshot in plan.spared:
        session.note(f"Spared the snapshot {snapshot.name}: a baseline or an anchor needs it.")
    staying = [*plan.kept, *plan.spared]
    for snapshot in plan.doomed:
        if options.dry_run or _discarded(session, shelf, snapshot):
            session.note(f"{verb} the snapshot {snapshot.name}.")
        else:
            staying.append(snapshot)

    # Only now that their manifests are gone, so that a kill leaves no snapshot without its files.
    objects = shelf.portable.unused(staying)
    session.note(
        f"{verb} {counted(len(objects), 'stored file')} ({size(bytes_in(objects))}) and "
        f"{counted(len(outputs), 'cached output')} ({size(bytes_in(outputs))}); "
        f"{counted(len(staying), 'snapshot')} kept."
    )
    if not options.dry_run:
        for path in objects:
            path.unlink()
        for path in outputs:
            remove_tree(path)


def _discarded(session: Session, shelf: Shelf, snapshot: Snapshot) -> bool:
    try:
        shelf.discard(snapshot)
    except ZfsRefused as refusal:
        session.problem(snapshot.name, str(refusal))
        return False
    return True
