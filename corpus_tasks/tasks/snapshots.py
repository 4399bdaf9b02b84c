"""`doit snapshots`"""

from dataclasses import dataclass

from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import counted, size
from corpus_tasks.snapshots.manifest import Snapshot
from corpus_tasks.snapshots.shelf import Shelf, open_shelf
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options:
    name: str | None = argument("Only this snapshot.", None)
    verify: bool = option("Read every file back, and check it against its hash.", False)


def run(session: Session, options: Options) -> None:
    shelf = open_shelf(session.workspace)
    snapshots = [shelf.find(options.name)] if options.name else shelf.snapshots()
    if options.verify:
        # The user's own may be hundreds, and have no hashes on record.
        for snapshot in [each for each in snapshots if not each.foreign] or [
            shelf.find(options.name)
        ]:
            _verify(session, shelf, snapshot)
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


def _verify(session: Session, shelf: Shelf, snapshot: Snapshot) -> None:
    faults = shelf.verify(snapshot)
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
