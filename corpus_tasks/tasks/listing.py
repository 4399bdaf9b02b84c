"""Runs doit's commands that only tell of tasks. A plain `list` needs nothing of the workspace."""

from contextlib import redirect_stdout
from io import StringIO
from typing import Any

from doit.cmd_clean import Clean
from doit.cmd_forget import Forget
from doit.cmd_info import Info
from doit.cmd_list import List

from corpus_tasks.tasks.doit_commands import ProductTask, execute
from corpus_tasks.tasks.registry import TASKS
from corpus_tasks.tasks.running import Invocation

COMMANDS = {"list": List, "info": Info, "forget": Forget, "clean": Clean}


def list_tasks(invocation: Invocation) -> int:
    """Print the name and summary of each task, and return the exit code."""
    ours = [ProductTask(task.name, None, doc=task.summary) for task in TASKS.values()]
    return run_command(invocation, "list", [], [*ours, *invocation.users_tasks.tasks])


def run_command(invocation: Invocation, name: str, argv: list[str], tasks: list[Any]) -> int:
    """Run one of `COMMANDS` on these tasks, and return its exit code."""
    own = invocation.users_tasks
    needs_state = own.tasks and (name != "list" or {"-s", "--status"} & set(argv))
    state = invocation.layout.private if needs_state else None
    with redirect_stdout(StringIO()) as printed:
        code = execute(COMMANDS[name], argv, tasks, {"sort": "definition", **own.config}, state)
    for line in printed.getvalue().splitlines():
        invocation.terminal.say(line)
    return code
