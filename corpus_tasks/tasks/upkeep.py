"""`doit list`, `forget` and `clean`, wired to the store. None of them touches a sample."""

from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from io import StringIO
from typing import Any

from doit.cmd_clean import Clean
from doit.cmd_forget import Forget
from doit.cmd_list import List

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.survey import Survey
from corpus_tasks.tasks.calls import module_of, task_named
from corpus_tasks.tasks.doit_commands import execute, split_options
from corpus_tasks.tasks.graph import tasks_to_show
from corpus_tasks.tasks.running import Context
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.stamp import drop_stamp, valid_stamp
from corpus_tasks.tasks.table import DEFAULT_TASKS, TASKS, Public, with_needs

UPKEEP = {"list": List, "forget": Forget, "clean": Clean}


def keep_up(context: Context, name: str, argv: Sequence[str]) -> int:
    layout, command = context.layout, UPKEEP[name]
    values, words = split_options(command, argv)
    others = [task.name for task in context.others]
    names = [word if word in others else task_named(word, others).name for word in words]
    session = Session(layout, context.terminal, Survey())

    def clean(task: Public, dry: bool) -> None:
        remove: Any = getattr(module_of(task), "clean", lambda _: [])
        for shown in remove(session):
            context.terminal.say(f"{task.name} - {'would remove' if dry else 'removed'} {shown}")

    def forget(task: str | None) -> None:
        for public in TASKS.values():
            for stage in public.forgets if task in (None, public.name) else ():
                session.memory.store.forget(stage)

    def fresh(task: str) -> bool:
        return bool(valid_stamp(layout, with_needs((task,)), session.survey))

    tasks = [*tasks_to_show(clean, fresh), *context.others]
    config: dict[str, object] = {"default_tasks": [*DEFAULT_TASKS], "sort": "definition"}
    changes = command is not List
    with locked(layout.private) if changes else nullcontext():
        if changes:
            drop_stamp(layout)
            session.workspace.dry = bool(values.get("dryrun"))
            session.workspace.tidy()
        doit_argv = [*argv[: len(argv) - len(words)], *names]
        with redirect_stdout(StringIO()) as printed:
            code = execute(command, doit_argv, tasks, config, forget)
    for line in printed.getvalue().splitlines():
        context.terminal.say(line)
    return code
