"""`doit doctor`"""

import os
from dataclasses import dataclass
from functools import partial

from corpus_tasks.errors import CorpusError, TimedOut
from corpus_tasks.report.redaction import censor_for
from corpus_tasks.tasks.announcing import VerdictOptions, announce, clear_verdict_files
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session
from corpus_tasks.verdicts.doctor.patient import Patient, within
from corpus_tasks.verdicts.doctor.table import STORAGE_ANSWERS, examine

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
    patient = Patient.of(session.workspace, options.deadline)
    verdict = examine(patient)
    if os.environ.get("CI") and not patient.workspace.settings.check.show_names:
        try:
            censor = partial(censor_for, patient.workspace)
            session.terminal.censor = within(options.deadline, censor)
        except TimedOut as silence:
            # Storage that never answered has given no name away.
            if STORAGE_ANSWERS not in verdict.checks_failed:
                raise CorpusError(
                    f"the private names could not be listed ({silence}), so with CI set the "
                    "verdict is not shown. Check the mounts, or raise --deadline."
                ) from None
    announce(session, verdict, options)
