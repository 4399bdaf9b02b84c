"""`doit import RUN` takes over a run of PlexCleaner's own scripts."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.messages import counted
from corpus_tasks.plexcleaner.importing import import_run
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    run: Path = argument("A run folder, with PlexCleaner_process.log and Results_process.json.")
    image: str | None = option("Pin this image of the run's version instead.", value="NAME")


def run(session: Session, options: Options) -> None:
    imported = import_run(session.catalog, options.run, options.image)
    taken = imported.names
    session.catalog.update(only=taken)
    left = len(session.workspace.samples.names) - len(taken)
    more = f" The next `doit` runs the other {left:,}." if left else ""
    session.note(f"Imported {counted(len(taken), 'observation')}.{more}")
    if imported.missing_image:
        session.note(imported.missing_image)
    else:
        session.next_step = "`doit` proves the clips that you have, and makes the others."
