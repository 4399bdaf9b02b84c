"""`doit catalog:full` records what the subject does to each sample, or with `:PATH` to one."""

from collections.abc import Collection

from corpus_tasks.errors import CorpusError
from corpus_tasks.stages.stage import Stale
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.status import sum_up


def run(session: Session, options: object) -> None:
    build(session, ())
    session.next_step = "`doit reduce` shrinks each sample to a proven clip."


def build(session: Session, names: Collection[str]) -> None:
    session.corpus.catalog(*names)
    sum_up(session, with_clips=False)


def items(session: Session) -> list[str]:
    return session.workspace.samples.names


def find(session: Session, typed: str) -> str:
    samples = session.workspace.samples
    if skip := samples.rules.of(name := samples.find(typed)).skip:
        raise CorpusError(f"{name} is skipped by a rule: {skip.reason}")
    return name


def target(session: Session, name: str) -> str:
    return ""  # All the entries share the catalog, which is the whole task's target.


def due(session: Session, options: object) -> list[Stale]:
    return session.catalog.stale() if session.catalog.has_samples() else []


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    workspace = session.workspace
    return [] if only else workspace.writer.remove_own([workspace.full_catalog])
