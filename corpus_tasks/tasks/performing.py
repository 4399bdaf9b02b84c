"""A run that has something to do, from its first task to its last line."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from corpus_tasks.engine.supervision import stop_everything
from corpus_tasks.errors import CorpusError, Exit
from corpus_tasks.messages import Message
from corpus_tasks.report.words import counted, duration
from corpus_tasks.tasks.calls import Call, module_of
from corpus_tasks.tasks.doit_commands import RUN_CONFIG, RunInOrder, execute
from corpus_tasks.tasks.graph import tasks_to_run
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.stamp import drop_stamp

# How long workers get to notice an interruption, before their scratch is cleared under them.
_GRACE_SECONDS = 10


def perform(
    session: Session,
    calls: Sequence[Call],
    doit_options: list[str],
    run_users_tasks: Callable[[], int],
) -> int:
    """Run these tasks in order, then the user's own unless one failed, and return the exit code.

    The caller holds the lock, if a task needs it.
    """
    began = time.monotonic()
    _prepare(session, calls)
    code: int | None = Exit.NOT_DONE
    with ExitStack() as ending:
        ending.callback(lambda: _notify(session, calls, code, time.monotonic() - began))
        ending.callback(session.workspace.clear_scratch)
        executor = ending.enter_context(closing(session.workspace.executor))
        tasks = tasks_to_run(session, calls, ending)
        ending.callback(session.terminal.end)
        argv = [*doit_options, *(task.name for task in tasks)]
        try:
            doits = execute(RunInOrder, argv, tasks, RUN_CONFIG | {"num_process": executor.threads})
        except KeyboardInterrupt:
            code = None
            stop_everything()
            session.wait_for_workers(_GRACE_SECONDS)
            raise
        _conclude(session, time.monotonic() - began)
        code = max(doits, session.exit_code) or run_users_tasks()
    return code


def _prepare(session: Session, calls: Sequence[Call]) -> None:
    locked = any(call.locks for call in calls)
    modules = [module_of(call.task) for call in calls]
    session.workspace.dry = not locked
    for call, module in zip(calls, modules, strict=True):
        if hasattr(module, "prepare"):
            module.prepare(session, call.options)
    if locked:
        drop_stamp(session.layout)
        if not all(hasattr(module, "TIDIES_ITSELF") for module in modules):
            session.workspace.tidy(samples_too=any(call.task.reads_samples for call in calls))


def _conclude(session: Session, seconds: float) -> None:
    terminal = session.terminal
    if session.summary and (session.jobs_run or session.problems):
        terminal.say(f"After {duration(seconds)}: {session.summary}")
    elif session.summary:
        terminal.say(f"Up to date: {session.summary}")
    if session.problems:
        count = counted(session.files_failed, "file")
        terminal.warn(
            Message(f"{count} could not be done. The next run redoes only what is missing.")
        )
    elif session.jobs_run and session.next_step and not session.not_run:
        terminal.say(f"Next: {session.next_step}")
    if session.exit_code and (left := ", ".join([*session.not_run, *session.users_tasks])):
        terminal.warn(Message(f"Not run, since a task before failed: {left}."))


def _notify(session: Session, calls: Sequence[Call], code: int | None, seconds: float) -> None:
    try:
        settings = session.workspace.settings.notify
    except (CorpusError, OSError):  # The run itself has said what is wrong with them.
        return
    if settings.url:
        from corpus_tasks.report.notice import Ending, send_notice

        names = [call.task.name for call in calls]
        tasks = tuple(name for name in names if name in session.named or not session.named)
        done = len(session.worked_on - {name for name, _ in session.problems})
        if reason := send_notice(
            settings, Ending(tasks, code, seconds, done, session.files_failed)
        ):
            session.terminal.warn(Message(f"The notice was not sent: {reason}"))
