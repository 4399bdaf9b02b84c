"""From the words after `doit` to tasks with their options. A word that is not known is refused."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from corpus_tasks.errors import WrongCall, did_you_mean
from corpus_tasks.tasks.options import NoOptions, describe, read_options
from corpus_tasks.tasks.table import TASKS, Public, with_needs

COMMANDS = ("run", "list", "help", "info", "forget", "clean")


@dataclass(frozen=True, slots=True)
class Call:
    task: Public
    options: object

    @property
    def locks(self) -> bool:
        """Whether it needs the workspace to itself. Some tasks only read, given some options."""
        return self.task.locks and not getattr(self.options, "only_reads", False)


def module_of(task: Public) -> ModuleType:
    return import_module(f"corpus_tasks.tasks.{task.module}")


def read_calls(
    words: Sequence[str], others: Collection[str], started_in: Path
) -> tuple[dict[str, Call], list[str]]:
    """The calls, and the words from the first of the `others` on: those tasks are doit's alone."""
    left, calls = deque(words), dict[str, Call]()
    while left and left[0] not in others:
        word = left.popleft()
        task = task_named(word, others)
        own = _members(task, word, left) if task.has_members else left
        if task.name in calls:
            raise WrongCall(f"{task.name} is named twice. Name it once, with all of its options.")
        options = read_options(task.name, _options_of(task), own, started_in)
        calls[task.name] = Call(task, options)
    return calls, list(left)


def in_order(names: Sequence[str], calls: dict[str, Call]) -> list[Call]:
    """These tasks and those that they need, which get their default options."""
    return [
        calls.get(name) or Call(TASKS[name], _options_of(TASKS[name])())
        for name in with_needs(tuple(names))
    ]


def task_named(word: str, others: Collection[str] = ()) -> Public:
    if (group := TASKS.get(word.partition(":")[0])) and group.has_members:
        return group
    if word not in TASKS:
        hint = did_you_mean(word, [*TASKS, *others, *COMMANDS], "`doit list` shows them all.")
        raise WrongCall(f"there is no task '{word}'. {hint}")
    return TASKS[word]


def usage(task: Public) -> str:
    return "\n".join(describe(task.name, task.summary, _options_of(task)))


def _members(task: Public, first: str, left: deque[str]) -> deque[str]:
    """Takes the words up to the next task, with each `TASK:NAME` as `NAME`."""
    words = [first] if first != task.name else []
    while left and left[0] not in TASKS:
        words.append(left.popleft())
    return deque(word.removeprefix(f"{task.name}:") for word in words)


def _options_of(task: Public) -> type:
    return getattr(module_of(task), "Options", NoOptions)
