"""`doit [OPTIONS] [TASK [OPTIONS]]...`: reads the call, takes the lock, and rests if it can."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from doit.cmd_run import Run

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.survey import Survey
from corpus_tasks.errors import Exit, WrongCall
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.tasks.calls import in_order, module_of, read_calls, task_named, usage
from corpus_tasks.tasks.doit_commands import RUN_CONFIG, execute, split_options
from corpus_tasks.tasks.stamp import leave_stamp, valid_stamp
from corpus_tasks.tasks.table import DEFAULT_TASKS, TASKS, with_needs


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
    if values["single"]:
        ordered = [call for call in ordered if call.task.name in names]
    options = [*argv[: len(argv) - len(words)]]

    def run_users_tasks() -> int:
        return execute(Run, [*options, *rest], context.others, RUN_CONFIG) if rest else Exit.FINE

    if not ordered:
        return run_users_tasks()

    from corpus_tasks.tasks.performing import perform
    from corpus_tasks.tasks.session import Session

    session = Session(context.layout, context.terminal, survey, values["always"])
    session.named = frozenset(calls)
    session.users_tasks = [word for word in rest if word in others]
    for call in ordered:
        if hasattr(module := module_of(call.task), "before_lock"):
            module.before_lock(session, call.options)
    locks = any(call.locks for call in ordered)
    with locked(context.layout.private) if locks else nullcontext():
        code = perform(session, ordered, options, run_users_tasks)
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
