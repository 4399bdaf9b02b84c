"""`doit [OPTIONS] [TASK [OPTIONS]]...`: one run, from the lock to the last line."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from doit.cmd_run import Run

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.survey import Survey
from corpus_tasks.errors import Exit, WrongCall
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.report.words import counted, duration
from corpus_tasks.tasks.calls import Call, in_order, module_of, read_calls, task_named, usage
from corpus_tasks.tasks.doit_commands import execute, split_options
from corpus_tasks.tasks.stamp import drop_stamp, leave_stamp, valid_stamp
from corpus_tasks.tasks.table import DEFAULT_TASKS, TASKS, with_needs

if TYPE_CHECKING:
    from corpus_tasks.tasks.session import Session

# How long workers get to notice an interruption, before their scratch is cleared under them.
_GRACE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Context:
    layout: Layout
    terminal: Terminal
    others: list[Any]  # doit tasks from the dodo file
    started_in: Path


def run(context: Context, argv: Sequence[str]) -> int:
    values, words = split_options(Run, argv, par_type="thread")
    others = [task.name for task in context.others]
    if words and words[0] not in others and {"--help", "-h"} & set(words):
        context.terminal.say(usage(task_named(words[0], others)))
        return Exit.FINE
    if values["par_type"] != "thread":
        raise WrongCall("jobs run on threads, each with processes of its own. Leave out -P.")
    survey = Survey()
    restful = not values["always"] and all(word in TASKS and TASKS[word].restful for word in words)
    if restful and _rests(context, with_needs(tuple(words) or DEFAULT_TASKS), survey):
        return Exit.FINE
    calls, rest = read_calls(words, others, context.started_in)
    names = [*calls] or ([] if rest else [*DEFAULT_TASKS])
    ordered = in_order(names, calls)
    doit_argv = [*argv[: len(argv) - len(words)], *names, *rest]
    if not ordered:
        return execute(Run, doit_argv, context.others, {"verbosity": 2})

    from corpus_tasks.tasks.session import Session

    session = Session(context.layout, context.terminal, survey, values["always"])
    session.named = frozenset(calls)
    locks = any(call.task.locks for call in ordered)
    context.layout.private.mkdir(parents=True, exist_ok=True)
    with locked(context.layout.private) if locks else nullcontext():
        code = _perform(context, session, ordered, doit_argv, locks)
        if restful and not code and not values["single"]:
            done = [call.task.name for call in ordered]
            leave_stamp(context.layout, done, survey, session.summary, session.reminders)
    return code


def _rests(context: Context, tasks: list[str], survey: Survey) -> bool:
    if not context.layout.private.is_dir():
        return False
    with locked(context.layout.private):
        stamp = valid_stamp(context.layout, tasks, survey)
    if stamp:
        for line in (*stamp.reminders, f"Up to date: {stamp.summary}"):
            context.terminal.say(line)
    return bool(stamp)


def _perform(
    context: Context, session: "Session", calls: list[Call], argv: list[str], locks: bool
) -> int:
    from corpus_tasks.engine.supervision import stop_everything
    from corpus_tasks.tasks.graph import tasks_to_run
    from corpus_tasks.tasks.session import cores

    began = time.monotonic()
    session.workspace.dry = not locks
    for call in calls:
        if prepare := getattr(module_of(call.task), "prepare", None):
            prepare(session, call.options)
    if locks:
        drop_stamp(context.layout)
        session.workspace.tidy()
    config = {"num_process": cores(), "par_type": "thread", "reporter": "executed-only"}
    try:
        code = execute(Run, argv, [*tasks_to_run(session, calls), *context.others], config)
    except KeyboardInterrupt:
        session.terminal.end()
        stop_everything()
        session.wait_for_workers(_GRACE_SECONDS)
        raise
    finally:
        session.terminal.end()
        if locks:
            session.workspace.clear_scratch()
    _conclude(session, time.monotonic() - began)
    return max(code, session.exit_code)


def _conclude(session: "Session", seconds: float) -> None:
    terminal = session.terminal
    if session.summary and (session.jobs_run or session.problems):
        terminal.say(f"After {duration(seconds)}: {session.summary}")
    elif session.summary:
        terminal.say(f"Up to date: {session.summary}")
    if session.problems:
        count = counted(len({name for name, _ in session.problems}), "file")
        terminal.warn(f"{count} could not be done. The next run redoes only what is missing.")
    elif session.jobs_run and session.next_step:
        terminal.say(f"Next: {session.next_step}")
