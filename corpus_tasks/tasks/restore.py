"""`doit restore` copies files out of a snapshot."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.report.words import size
from corpus_tasks.snapshots.snapshot_store import open_snapshot_store
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options:
    name: str | None = argument("The snapshot; by default the newest.", None)
    to: Path | None = option("Write it as DIR/full/, DIR/reduced/ and so on.", value="DIR")


def run(session: Session, options: Options) -> None:
    if not options.to:
        raise WrongCall("restore needs --to DIR: the folder to write into.")
    snapshot_store = open_snapshot_store(session.workspace)
    snapshot = snapshot_store.find(options.name)
    contents = snapshot_store.restore(snapshot, options.to)
    for fault in sorted(contents.faults):
        session.journal.problem(fault.file, f"{fault.reason}, so it was not restored.")
    if session.journal.problems:
        raise CorpusError(f"the snapshot {snapshot.name} was restored only in part.")
    total = size(sum(file.size for file in contents.files.values()))
    session.note(
        f"Restored {snapshot.name} to {options.to}: {counted(len(contents.files), 'file')}, "
        f"{total}, each checked by its hash."
    )
