"""Turns the words after `doit` into calls of tasks. A word that is not known is refused."""

import os
import re
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from corpus_tasks.errors import WrongCall, did_you_mean
from corpus_tasks.tasks.options import NoOptions, describe, read_options
from corpus_tasks.tasks.registry import TASKS, TaskSpec
from corpus_tasks.tasks.users_tasks import UsersTasks
from corpus_tasks.workspace.samples import is_bookkeeping

COMMANDS = ("run", "list", "help", "info", "forget", "clean")

# doit refuses `=` in a task's name and reads `*` as a wildcard, and the rest cannot be printed.
_AWKWARD = re.compile("[=*%\x00-\x1f\x7f\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Call:
    """One of the product's tasks with its options, or one file of such a task."""

    task: TaskSpec
    options: object
    item: str | None = None  # as it was typed

    @classmethod
    def of(cls, task: TaskSpec, item: str | None = None) -> Self:
        """Return the call with the default options."""
        return cls(task, options_of(task)(), item)

    @property
    def name(self) -> str:
        """The name that doit knows this call by."""
        return self.task.name if self.item is None else item_name(self.task, self.item)

    @property
    def locks(self) -> bool:
        """Whether it needs the workspace to itself. Some tasks only read, given some options."""
        return self.task.locks and not getattr(self.options, "only_reads", False)


def item_name(task: TaskSpec, item: str) -> str:
    """Return the name of one file's task, with awkward characters written as in a URL."""
    return f"{task.name}:" + _AWKWARD.sub(lambda found: quote(os.fsencode(found[0])), item)


def spellings(item: str) -> list[str]:
    """Return what a typed item may mean: itself, or the name that `item_name` has escaped."""
    return [item, unquote(item, errors="surrogateescape")]


def named_by(word: str, root: Path, started_in: Path) -> tuple[TaskSpec, str | None] | None:
    """Return the task that has this name or makes this file, with the item if one is meant."""
    if word in TASKS:
        return TASKS[word], None
    for task in TASKS.values():
        if task.has_items and word.startswith(f"{task.name}:"):
            item = word.removeprefix(f"{task.name}:")
            return task, None if item == "*" else item
    return maker_of(started_in / word, root) or maker_of(root / word, root)


def maker_of(path: Path, root: Path) -> tuple[TaskSpec, str | None] | None:
    """Return the task whose target this path is, with the item if it is one file's."""
    if not (path := Path(os.path.normpath(path))).is_relative_to(root):
        return None
    relative = str(path.relative_to(root))
    folder, _, inside = relative.partition("/")
    for task in TASKS.values():
        if relative == task.target:
            return task, None
    is_media = inside and not is_bookkeeping(inside)
    return next(((t, inside) for t in TASKS.values() if is_media and folder == t.item_folder), None)


def read_calls(
    words: Sequence[str], own: UsersTasks, root: Path, started_in: Path
) -> list[Call | str]:
    """Return the calls in order. The user's own tasks and their options stay words, for doit."""
    left, calls = deque(words), list[Call | str]()
    while left:
        word = left.popleft()
        if own.has(word):
            calls += [word, *own.arguments(word, left)]
        elif found := named_by(word, root, started_in):
            calls.append(_call(word, *found, left, own, started_in))
        elif not (own.tasks and "=" in word):  # That is a variable, which doit has read already.
            raise no_such_task(word, own)
    names = Counter(call.name for call in calls if isinstance(call, Call) and call.item is None)
    for name in (name for name, count in names.items() if count > 1):
        raise WrongCall(f"{name} is named twice. Name it once, with all of its options.")
    return calls


def no_such_task(word: str, own: UsersTasks) -> WrongCall:
    known = [*TASKS, *(task.name for task in own.tasks), *COMMANDS]
    hint = did_you_mean(word, known, "`doit list` shows them all.")
    return WrongCall(f"there is no task '{word}'. {hint}")


def options_of(task: TaskSpec) -> type:
    return getattr(task.module, "Options", NoOptions)


def usage(task: TaskSpec) -> str:
    return describe(task.name, task.summary, options_of(task))


def _call(
    word: str, task: TaskSpec, item: str | None, left: deque[str], own: UsersTasks, started_in: Path
) -> Call:
    if task.name == "synth" and word.partition(":")[0] == "synth":
        # Its fixtures are arguments that share its options, whether with `synth:` or without.
        words = [item] if item else []
        while left and left[0] not in TASKS and not own.has(left[0]):
            words.append(left.popleft().removeprefix("synth:"))
        return Call(task, read_options(task.name, options_of(task), deque(words), started_in))
    if item is not None:
        return Call.of(task, item)
    return Call(task, read_options(task.name, options_of(task), left, started_in))
