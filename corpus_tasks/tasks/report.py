"""`doit report` writes the report on the corpus."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.report.html.evidence import gather
from corpus_tasks.report.html.text_filter import RedactingFilter, TextFilter
from corpus_tasks.report.redaction import redactor_for
from corpus_tasks.stages.coverage import audit_clips
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.registry import TASKS
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    redact: bool = option("Leave out names, notes and messages, so that it can be shared.", False)
    frames: int = option(
        "Show a frame of this many clips at most; by default 1000.", 1000, value="N"
    )


def before_lock(session: Session, options: Options) -> None:
    # If this run dies, no old page may be taken for its result: it may be green, or hold names.
    _target(session).unlink(missing_ok=True)


def run(session: Session, options: Options) -> None:
    from corpus_tasks.report.html.frames import Frames, gather_frames
    from corpus_tasks.report.html.page import render_page  # jinja2 is slow to import.

    workspace = session.workspace
    if not session.coverage and session.catalog.has_samples():  # `doit -s` leaves the audit out.
        session.coverage = audit_clips(session.clips)
    evidence = gather(session.clips, session.coverage, session.journal.problems)
    if options.redact:
        page = render_page(evidence, RedactingFilter(redactor_for(workspace)), Frames())
    else:
        frames = gather_frames(workspace, evidence, options.frames)
        page = render_page(evidence, TextFilter(), frames)
    if not workspace.dry:
        write_atomically(_target(session), page)
        session.note(f"Wrote {_target(session)}{', redacted' if options.redact else ''}")
    session.next_step = ""


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    target = _target(session)
    if not target.is_file():
        return []
    if not session.workspace.dry:
        target.unlink()
    return [session.layout.shown(target)]


def _target(session: Session) -> Path:
    return session.layout.root / TASKS["report"].target
