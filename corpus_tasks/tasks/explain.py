"""`doit explain PATH` prints all that is known of one sample."""

from dataclasses import dataclass

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.file_history import on_build, past_of
from corpus_tasks.report.explanation import show_explanation, show_on_build
from corpus_tasks.stages.explanation import explain
from corpus_tasks.tasks.options import BuildOptions, argument
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, kw_only=True)
class Options(BuildOptions):
    path: str = argument("A sample's path inside full/, or its base name.")

    @property
    def only_reads(self) -> bool:
        return not (self.tag or self.image)


def run(session: Session, options: Options) -> None:
    name, corpus_files = (
        session.workspace.samples.find(options.path),
        CorpusFiles(session.workspace),
    )
    if options.only_reads:
        known = explain(session.clips, name)
        show_explanation(session.terminal, known, past_of(corpus_files, name))
    else:
        observed = on_build(corpus_files, name, options.choice())
        show_on_build(session.terminal, name, observed, past_of(corpus_files, name))
