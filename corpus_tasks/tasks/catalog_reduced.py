"""`doit catalog:reduced` records what the subject does to each file in reduced/."""

from collections.abc import Collection

from corpus_tasks.messages import counted
from corpus_tasks.stages.clip_entries import ClipEntries
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> None:
    ClipEntries(session.clips).update()
    clips = counted(len(session.clips.on_disk.of), "clip")
    session.summary = session.summary or f"{clips} in reduced/"


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    workspace = session.workspace
    return workspace.writer.remove_own([workspace.reduced_catalog])
