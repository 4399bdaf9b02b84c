"""`doit restore`"""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.corpus.jobs import Work
from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.report.words import counted, size
from corpus_tasks.snapshots.shelf import open_shelf
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options:
    name: str | None = argument("The snapshot; by default the newest.", None)
    to: Path | None = option("Write it as DIR/full/, DIR/reduced/ and so on.", value="DIR")


def run(session: Session, options: Options) -> Work:
    if not options.to:
        raise WrongCall("restore needs --to DIR: the folder to write into.")
    shelf = open_shelf(session.workspace)
    snapshot = shelf.find(options.name)
    contents = yield from shelf.restore(snapshot, options.to)
    for fault in sorted(contents.faults):
        session.problem(fault.file, f"{fault.reason}, so it was not restored.")
    if session.problems:
        raise CorpusError(f"the snapshot {snapshot.name} was restored only in part.")
    total = size(sum(file.size for file in contents.files.values()))
    session.note(
        f"Restored {snapshot.name} to {options.to}: {counted(len(contents.files), 'file')}, "
        f"{total}, each checked by its hash."
    )
