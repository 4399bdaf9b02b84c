"""`doit catalog:full`"""

from corpus_tasks.corpus.jobs import Work
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.summary import sum_up


def run(session: Session, options: object) -> Work:
    yield from session.catalog.update()
    sum_up(session, with_clips=False)
    session.next_step = "`doit reduce` shrinks each sample to a proven clip."


def clean(session: Session) -> list[str]:
    workspace = session.workspace
    return workspace.outputs.remove_own([workspace.full_catalog])
