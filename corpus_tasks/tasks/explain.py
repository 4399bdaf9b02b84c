"""`doit explain PATH` prints all that is known of one sample."""

from dataclasses import dataclass

from corpus_tasks.report.explanation import show_explanation
from corpus_tasks.stages.explanation import explain
from corpus_tasks.tasks.options import argument
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    path: str = argument("A sample's path inside full/, or its base name.")


def run(session: Session, options: Options) -> None:
    name = session.workspace.samples.find(options.path)
    show_explanation(session.terminal, explain(session.clips, name))
