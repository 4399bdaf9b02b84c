"""doit's own commands, on a list of tasks that is ready, with no state file of doit's."""

import re
from collections.abc import Callable, Sequence
from queue import Queue
from typing import Any

from doit.cmd_base import DodoTaskLoader, TaskLoader2
from doit.cmd_run import Run
from doit.cmdparse import CmdOption, CmdParse, CmdParseError
from doit.dependency import Dependency
from doit.exceptions import InvalidCommand, InvalidDodoFile, InvalidTask
from doit.runner import JobHold, MThreadRunner

from corpus_tasks.errors import WrongCall, did_you_mean

RUN_CONFIG: dict[str, object] = {"verbosity": 2, "reporter": "executed-only", "par_type": "thread"}


class _QueueWithoutHolds(Queue[object]):
    """After each job, doit wakes every idle thread only to have it wait. A cluster has hundreds."""

    def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
        if not isinstance(item, JobHold):
            super().put(item, block, timeout)


MThreadRunner.Queue = _QueueWithoutHolds


class RunInOrder(Run):  # type: ignore[misc]
    """doit's `run`, for tasks that must follow one another. `--single` would run them at once."""

    name = "run"

    def execute(self, params: Any, args: list[str]) -> Any:
        params["single"] = False
        return super().execute(params, args)


def split_options(
    command: Any, argv: Sequence[str], **defaults: object
) -> tuple[dict[str, Any], list[str]]:
    """The values of a doit command's options, and the words after them."""
    options = (*command.base_options, *DodoTaskLoader.cmd_options, *command.cmd_options)
    parser = CmdParse([CmdOption(option) for option in options])
    parser.overwrite_defaults(defaults)
    try:
        values, words = parser.parse(list(argv))
    except CmdParseError as error:
        raise WrongCall(_refusal(command, parser, error)) from None
    return values, list(words)


def _refusal(command: Any, parser: Any, error: Exception) -> str:
    """doit's own message quotes the source of every option."""
    name = command.get_name()
    if not (unknown := re.search(r"option (\S+) not recognized", str(error))):
        return f"doit {name}: {' '.join(str(error).partition(' (parsing')[0].split())}"
    known = [f"--{option.long}" for option in parser.options if option.long]
    hint = did_you_mean(unknown[1], known, "It has none like it.")
    placing = " A task's own options go after its name." * (name == "run")
    return f"doit {name} has no option {unknown[1]}. {hint}{placing}"


def without_loader_options(argv: Sequence[str]) -> list[str]:
    """Such as `-f FILE` before a command's name. They have done their work by now."""
    try:
        parser = CmdParse([CmdOption(option) for option in DodoTaskLoader.cmd_options])
        return list(parser.parse_only(list(argv))[1])
    except CmdParseError:
        return list(argv)


def execute(
    command: Any,
    argv: Sequence[str],
    tasks: list[Any],
    config: dict[str, object],
    forget: Callable[[str | None], None] = lambda _: None,
) -> int:
    """`forget` gets the name of a task that the user wants forgotten, or None for all."""

    class Loader(TaskLoader2):  # type: ignore[misc]
        cmd_options = DodoTaskLoader.cmd_options

        def load_doit_config(self) -> dict[str, object]:
            return config

        def load_tasks(self, cmd: Any, pos_args: Any) -> list[Any]:
            return tasks

    class NoState:
        def __init__(self, *_: object, **__: object) -> None:
            self.name = "none"
            self.set = self.get = self.in_ = self.dump = lambda *_: None
            self.remove, self.remove_all = forget, lambda: forget(None)

    instance = command(task_loader=Loader(), config={}, bin_name="doit")
    instance.dep_manager = Dependency(NoState, "")
    try:
        return int(instance.parse_execute(list(argv)) or 0)
    except (CmdParseError, InvalidCommand, InvalidDodoFile, InvalidTask) as error:
        raise WrongCall(str(error)) from None
