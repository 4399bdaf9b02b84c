"""`doit snapshots` lists or verifies the snapshots."""

from dataclasses import dataclass

from corpus_tasks.messages import counted
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import size
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.snapshots.snapshot_store import SnapshotStore, open_snapshot_store
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options:
    name: str | None = argument("Only this snapshot.", None)
    verify: bool = option("Read every file back, and check it against its hash.", False)


def run(session: Session, options: Options) -> None:
    snapshot_store = open_snapshot_store(session.workspace)
    snapshots = [snapshot_store.find(options.name)] if options.name else snapshot_store.snapshots()
    if options.verify:
        # The user's own may be hundreds, and have no hashes on record.
        for snapshot in [each for each in snapshots if not each.foreign] or [
            snapshot_store.find(options.name)
        ]:
            _verify(session, snapshot_store, snapshot)
    elif snapshots:
        headings = ("snapshot", "made (UTC)", "files", "size", "kept")
        session.terminal.table(Table(headings, [*map(_row, snapshots)], frozenset({2, 3})))
    else:
        session.note("There is no snapshot yet. `doit snapshot` makes one.")


def _row(snapshot: Snapshot) -> tuple[str, ...]:
    made = snapshot.created[:16].replace("T", " ")
    if snapshot.foreign:
        return snapshot.name, made, "", "", "on ZFS, by you"
    kept = "on ZFS" if snapshot.zfs else "in snapshots/"
    return snapshot.name, made, f"{len(snapshot.files):,}", size(snapshot.size), kept


def _verify(session: Session, snapshot_store: SnapshotStore, snapshot: Snapshot) -> None:
    faults = snapshot_store.verify(snapshot)
    for fault in faults:
        session.note(f"{snapshot.name}: {fault.file}: {fault.reason}")
    if faults:
        session.verdict_failed = True
        session.note(
            f"{snapshot.name}: {counted(len(faults), 'file')} cannot be restored. "
            "`doit snapshot` stores anew what the workspace still has."
        )
    else:
        session.note(f"{snapshot.name}: intact")
