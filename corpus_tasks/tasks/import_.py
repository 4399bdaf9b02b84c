"""`doit import RUN`"""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.corpus.importing import import_run
from corpus_tasks.corpus.jobs import Work
from corpus_tasks.report.words import counted
from corpus_tasks.tasks.options import argument
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    run: Path = argument("A run folder, with PlexCleaner_process.log and Results_process.json.")


def run(session: Session, options: Options) -> Work:
    taken = import_run(session.catalog, options.run)
    yield from session.catalog.update(only=taken)
    left = len(session.workspace.samples) - len(taken)
    more = f" The next `doit` runs the other {left:,}." if left else ""
    session.note(f"Imported {counted(len(taken), 'observation')}.{more}")
    session.next_step = "`doit` proves the clips that you have, and makes the others."
