"""doit's own commands, on a list of tasks that is ready."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from doit.cmd_base import DodoTaskLoader, TaskLoader2
from doit.cmd_run import Run
from doit.cmdparse import CmdOption, CmdParse, CmdParseError
from doit.dependency import Dependency
from doit.exceptions import InvalidCommand, InvalidDodoFile, InvalidTask
from doit.reporter import ConsoleReporter
from doit.task import Task

from corpus_tasks.errors import WrongCall, did_you_mean


class ProductTask(Task):  # type: ignore[misc]
    """One of the product's tasks, which reports for itself."""


class UsersTasksReporter(ConsoleReporter):  # type: ignore[misc]
    """doit's usual reporter, which leaves the product's tasks to report for themselves."""

    def execute_task(self, task: Any) -> None:
        if not isinstance(task, ProductTask):
            super().execute_task(task)

    def write(self, text: str) -> None:
        super().write(text)
        self.outstream.flush()


class RunInOrder(Run):  # type: ignore[misc]
    """doit's `run` for a call with the product's tasks: one at a time, up to the first failure."""

    name = "run"

    def execute(self, params: Any, args: list[str]) -> Any:
        params["num_process"], params["continue"], params["single"] = 0, False, False
        return super().execute(params, args)


def split_options(
    command: Any, argv: Sequence[str], **defaults: object
) -> tuple[dict[str, Any], list[str]]:
    """Return the values of a doit command's options, and the words after them."""
    options = (*command.base_options, *DodoTaskLoader.cmd_options, *command.cmd_options)
    parser = CmdParse([CmdOption(option) for option in options])
    parser.overwrite_defaults(defaults)
    try:
        values, words = parser.parse(list(argv))
    except CmdParseError as error:
        raise WrongCall(_refusal(command, parser, error)) from None
    return values, list(words)


def _refusal(command: Any, parser: Any, error: Exception) -> str:
    """Return a short refusal, since doit's own message quotes the source of every option."""
    name = command.get_name()
    if not (unknown := re.search(r"option (\S+) not recognized", str(error))):
        return f"doit {name}: {' '.join(str(error).partition(' (parsing')[0].split())}"
    known = [f"--{option.long}" for option in parser.options if option.long]
    hint = did_you_mean(unknown[1], known, "It has none like it.")
    placing = " A task's own options go after its name." * (name == "run")
    return f"doit {name} has no option {unknown[1]}. {hint}{placing}"


def without_loader_options(argv: Sequence[str]) -> list[str]:
    """Return the arguments without those such as `-f FILE`, which have done their work."""
    try:
        parser = CmdParse([CmdOption(option) for option in DodoTaskLoader.cmd_options])
        return list(parser.parse_only(list(argv))[1])
    except CmdParseError:
        return list(argv)


def execute(
    command: Any,
    argv: Sequence[str],
    tasks: Sequence[Any],
    config: Mapping[str, object],
    state: Path | None,
) -> int:
    """Run one of doit's commands. Its state goes into the folder `state`, or with None nowhere."""
    defaults: dict[str, object] = {
        "verbosity": 2,
        "reporter": UsersTasksReporter,
        "par_type": "thread",
    }

    class Loader(TaskLoader2):  # type: ignore[misc]
        cmd_options = DodoTaskLoader.cmd_options

        def load_doit_config(self) -> dict[str, object]:
            return defaults | dict(config)

        def load_tasks(self, cmd: Any, pos_args: Any) -> list[Any]:
            return [*tasks]

    instance = command(task_loader=Loader(), config={}, bin_name="doit")
    if state:
        state.mkdir(parents=True, exist_ok=True)
        # It names the files that tasks read, so it belongs with what is private.
        defaults |= {"backend": "sqlite3", "dep_file": str(state / "doit.sqlite")}
    else:
        instance.dep_manager = Dependency(_NoState, "")
    try:
        return int(instance.parse_execute(list(argv)) or 0)
    except (CmdParseError, InvalidCommand, InvalidDodoFile, InvalidTask) as error:
        raise WrongCall(str(error)) from None


class _NoState:
    """A back end for doit's state that keeps nothing."""

    name = "none"

    def __init__(self, *_: object, **__: object) -> None:
        self.set = self.get = self.in_ = self.dump = self.remove = self.remove_all = lambda *_: None
