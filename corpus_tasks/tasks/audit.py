"""`doit audit` reports which of the samples' findings the clips and fixtures cover."""

from collections.abc import Collection

from corpus_tasks.model.layout import COVERAGE
from corpus_tasks.report.coverage import advice, coverage_table, overall
from corpus_tasks.stages.coverage import audit_clips
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> None:
    if not session.catalog.has_samples():
        if "audit" in session.named:
            session.journal.problem("full/", "it holds no sample, so there is nothing to audit.")
        return
    if session.catalog.is_refused:
        return
    coverage = session.coverage = audit_clips(session.clips)
    # On the way to another task, only what needs attention is shown.
    asked = "audit" in session.named
    shown = [file for file in coverage.files if asked or file.difference]
    session.terminal.table(coverage_table(shown if asked or session.journal.worked_on else []))
    if asked or session.journal.worked_on:
        session.note(overall(coverage))
    for line in advice(coverage) if asked else ():
        session.note(line)
    reported = {name.removeprefix("full/") for name, _ in session.journal.problems}
    for file in coverage.files:
        if file.error and file.file not in reported and not session.workspace.dry:
            session.journal.problem(file.file, f"{file.error}. `doit reduce` makes it.")


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    return session.workspace.writer.remove_own([session.layout.reduced / COVERAGE])
