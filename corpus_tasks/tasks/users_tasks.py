"""The tasks that a user has written in dodo.py, which stay ordinary doit tasks."""

import ast
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from doit.exceptions import InvalidDodoFile, InvalidTask
from doit.loader import load_tasks

from corpus_tasks.errors import BadFile


@dataclass(frozen=True)
class UsersTasks:
    tasks: Sequence[Any]
    config: Mapping[str, Any]  # their DOIT_CONFIG

    @classmethod
    def load(cls, namespace: Mapping[str, Any], *, allow_delayed: bool) -> Self:
        try:
            tasks = load_tasks(namespace, allow_delayed=allow_delayed)
        except (InvalidDodoFile, InvalidTask) as error:
            raise BadFile(f"dodo.py: {error}") from None
        return cls(tasks, namespace.get("DOIT_CONFIG", {}))

    @cached_property
    def by_name(self) -> dict[str, Any]:
        return {task.name: task for task in self.tasks}

    @cached_property
    def by_target(self) -> dict[str, Any]:
        return {target: task for task in self.tasks for target in task.targets}

    def has(self, word: str) -> bool:
        """Return whether this word selects any of them."""
        return bool(self._selected_by(word))

    def arguments(self, word: str, left: deque[str]) -> list[str]:
        """Take the options and arguments of this task off the front of `left`."""
        if not (task := self.by_name.get(word)):
            return []
        # A copy reads them, since a task keeps the first options that it is given.
        rest = [] if task.pos_arg else copy(task).init_options([*left])
        return [left.popleft() for _ in range(len(left) - len(rest))]

    def needed_by(self, words: Iterable[str]) -> list[Any]:
        """Return the tasks that these words select, with all of the user's that those depend on."""
        waiting, found = deque(words), dict[str, Any]()
        while waiting:
            for task in self._selected_by(waiting.popleft()):
                if task.name not in found:
                    found[task.name] = task
                    waiting += (
                        *task.task_dep,
                        *task.wild_dep,
                        *task.setup_tasks,
                        *task.calc_dep,
                        *task.file_dep,
                    )
        return [*found.values()]

    def _selected_by(self, word: str) -> list[Any]:
        if task := self.by_name.get(word) or self.by_target.get(word):
            return [task]
        if (group := self.by_name.get(word.partition(":")[0])) and group.loader:
            return [group]
        return [task for task in self.tasks if fnmatch(task.name, word)] if "*" in word else []


def run_rest_of_dodo(namespace: dict[str, Any], after_line: int) -> None:
    """Run the statements below `take_over`, which never returns, so that their tasks count too."""
    if path := namespace.get("__file__"):
        module = ast.parse(Path(path).read_bytes(), path)
        module.body = [statement for statement in module.body if statement.lineno > after_line]
        exec(compile(module, path, "exec"), namespace)
