"""`doit doctor` tests whether this machine and workspace are fit for use."""

import os
import secrets
from dataclasses import dataclass
from functools import partial

from corpus_tasks.doctor.context import DoctorContext, within
from corpus_tasks.doctor.examinations import examine
from corpus_tasks.errors import TimedOut
from corpus_tasks.report.redaction import Redactor, has_private_files, redactor_for
from corpus_tasks.tasks.announcing import VerdictOptions, announce, clear_verdict_files
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session
from corpus_tasks.workspace.workspace import Workspace

TIDIES_ITSELF = True


@dataclass(frozen=True)
class Options(VerdictOptions):
    deadline: int = option("How long the storage may take to answer (20).", 20, value="SECONDS")


def before_lock(session: Session, options: Options) -> None:
    try:
        within(options.deadline, partial(clear_verdict_files, session, options))
    except TimedOut:
        # A collection hangs, which is for the verdict to say. A file that answers is not in it.
        for path in filter(None, (options.json, options.junit, options.markdown)):
            within(options.deadline, path.resolve)


def run(session: Session, options: Options) -> None:
    context = DoctorContext.of(session.workspace, options.deadline)
    verdict = examine(context)
    try:
        redactor = within(options.deadline, partial(_redactor, context.workspace))
    except TimedOut:
        redactor = Redactor(secrets.token_hex(16))  # The storage hangs, so nothing is known safe.
    if redactor and os.environ.get("CI") and not context.workspace.settings.check.show_names:
        session.terminal.redact = redactor
    announce(session, verdict, options, names_files=bool(redactor))


def _redactor(workspace: Workspace) -> Redactor | None:
    return redactor_for(workspace) if has_private_files(workspace) else None
