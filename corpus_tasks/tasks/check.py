"""`doit check` judges the build under test against the baseline."""

import os
from dataclasses import dataclass

from corpus_tasks.check.policies import POLICIES
from corpus_tasks.errors import BadFile, CorpusError, Exit, WrongCall
from corpus_tasks.report.redaction import has_private_files, redactor_for
from corpus_tasks.tasks.announcing import VerdictOptions, announce, clear_verdict_files
from corpus_tasks.tasks.options import BuildOptions, option
from corpus_tasks.tasks.session import Session
from corpus_tasks.workspace.workspace import Workspace

TIDIES_ITSELF = True


@dataclass(frozen=True)
class Options(BuildOptions, VerdictOptions):
    quick: bool = option("Run only the cheapest files that show every finding.", False)
    fail_fast: bool = option("Stop at the first failure.", False)
    sample: tuple[str, ...] = option(
        "Judge only this file, with exit codes for `git bisect run`; may be repeated.",
        (),
        value="PATH",
    )
    policy: str | None = option("What counts as a regression.", choices=tuple(POLICIES))
    confirm: bool = option("Also run the full samples of the clips that changed.", False)
    show_names: bool = option("Print private names even though CI is set.", False)


def before_lock(session: Session, options: Options) -> None:
    clear_verdict_files(session, options)


def prepare(session: Session, options: Options) -> None:
    workspace = session.workspace
    is_public = os.environ.get("CI") and not (options.show_names or _shows_names(workspace))
    if is_public and has_private_files(workspace):
        session.terminal.redact = redactor_for(workspace)


def run(session: Session, options: Options) -> None:
    checked = session.corpus.check(
        tag=options.tag,
        image=options.image,
        no_pull=options.no_pull,
        policy=options.policy,
        confirm=options.confirm,
        quick=options.quick,
        fail_fast=options.fail_fast,
        samples=options.sample,
    )
    is_written = bool(options.json or options.junit or options.markdown)
    announce(
        session,
        checked.verdict,
        options,
        names_files=is_written and has_private_files(session.workspace),
    )


def exit_code_for(error: CorpusError | OSError, options: Options) -> Exit | None:
    """With `--sample`, no error may have a code that `git bisect run` takes for a bad commit."""
    if not options.sample:
        return None
    return Exit.STOP_BISECTING if isinstance(error, WrongCall) else Exit.SKIP_BUILD


def _shows_names(workspace: Workspace) -> bool:
    try:
        return workspace.settings.check.show_names
    except (BadFile, OSError):  # The first check reports it.
        return False
