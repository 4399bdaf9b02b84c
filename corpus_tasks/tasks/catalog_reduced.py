"""`doit catalog:reduced`"""

from corpus_tasks.corpus.clip_cataloguing import catalog_clips
from corpus_tasks.corpus.jobs import Work
from corpus_tasks.report.words import counted
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> Work:
    yield from catalog_clips(session.clips)
    clips = counted(len(session.clips.on_disk.of), "clip")
    session.summary = session.summary or f"{clips} in reduced/"


def clean(session: Session) -> list[str]:
    workspace = session.workspace
    return workspace.outputs.remove_own([workspace.reduced_catalog])
