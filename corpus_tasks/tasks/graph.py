"""Gives doit the product's tasks, beside the user's own.

Each of ours is a real doit task with its targets, so that any task can depend on it. One with items
has a subtask for each file, such as `reduce:a.mkv`, which exists only while that file is stale,
named or listed. doit runs one task at a time, on the main thread. The first subtask to run makes
its stale siblings too, on all cores, and the others only report how they fared. Freshness is in our
own store, so doit's state holds nothing that matters for these.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from doit.exceptions import TaskFailed
from doit.task import DelayedLoader

from corpus_tasks.tasks.calls import Call, item_name, maker_of, named_by
from corpus_tasks.tasks.doit_commands import ProductTask
from corpus_tasks.tasks.performing import Performer
from corpus_tasks.tasks.registry import TASKS, TaskSpec
from corpus_tasks.tasks.users_tasks import UsersTasks
from corpus_tasks.workspace.samples import looks_like_media


def calls_needed_by(users_tasks: Iterable[Any], own: UsersTasks, root: Path) -> list[Call]:
    """Return the product's tasks that these depend on, and name them in their `task_dep`."""
    calls = []
    for task in users_tasks:
        named = {
            word: named_by(word, root, root)
            for word in (*task.task_dep, *task.wild_dep)
            if not own.has(word)
        }
        made = (
            _maker_of_file(file, root)
            for file in sorted(task.file_dep)
            if file not in own.by_target
        )
        needs = [Call.of(*found) for found in (*named.values(), *made) if found]
        task.task_dep = [word for word in task.task_dep if not named.get(word)]
        task.wild_dep = [word for word in task.wild_dep if not named.get(word)]
        task.task_dep += dict.fromkeys(call.name for call in needs)
        calls += needs + [Call.of(TASKS[name]) for name in task.setup_tasks if name in TASKS]
    return calls


@dataclass
class Graph:
    """The doit tasks of one call."""

    performer: Performer
    users_tasks: Sequence[Any]
    error: Exception | None = None  # doit would print it as a traceback, so it is raised later
    _users_tasks_run: int = 0
    _targets: set[str] = field(default_factory=set)

    def tasks(self) -> Iterator[Any]:
        """Yield every task of the product, since one that doit creates later may need any."""
        calls = self.performer.calls
        for spec in TASKS.values():
            first: list[str] = []
            if spec.has_items:
                first = [f"_stale {spec.name}"]
                loader = DelayedLoader(partial(self._stale_items, spec, *first))
                yield ProductTask(*first, None, loader=loader)
            action = partial(self._act, partial(self._perform, spec))
            yield self._task(spec.name, action, spec.target, task_dep=first)
        for call in calls.values():
            if call.item is not None:
                action = partial(self._act, partial(self.performer.perform, call))
                yield self._task(
                    call.name, action, _target_as_typed(call), subtask_of=call.task.name
                )

    def _stale_items(self, spec: TaskSpec, name: str) -> Iterator[Any]:
        performer, call = self.performer, self._call_of(spec)
        self._notice_users_tasks()
        performer.perform_needs(call)
        session, names = performer.session, []
        for stale in () if session.verdict_failed else spec.module.due(session, call.options):
            if (task_name := item_name(spec, stale.name)) not in performer.calls:
                action = partial(self._act, partial(self._perform_with_siblings, call, stale.name))
                target = spec.module.target(session, stale.name)
                names.append(task_name)
                yield self._task(task_name, action, target, subtask_of=spec.name)
        yield ProductTask(name, None, task_dep=names)

    def _perform(self, spec: TaskSpec) -> bool:
        return self.performer.perform(self._call_of(spec))

    def _perform_with_siblings(self, call: Call, item: str) -> bool:
        self.performer.perform(call)
        return not self.performer.has_failed_on(item)

    def _call_of(self, spec: TaskSpec) -> Call:
        return self.performer.calls.get(spec.name) or Call.of(spec)

    def _act(self, perform: Callable[[], bool]) -> Any:
        try:
            self._notice_users_tasks()
            went_well = perform()
        except Exception as error:
            self.error, went_well = error, False
        return None if went_well else TaskFailed("see the messages above", report=False)

    def _notice_users_tasks(self) -> None:
        """Read the workspace anew if a user's task has run, which may have fetched samples."""
        if (count := sum(task.executed for task in self.users_tasks)) != self._users_tasks_run:
            self._users_tasks_run = count
            self.performer.read_anew()

    def _task(self, name: str, action: Callable[[], Any], target: str, **more: Any) -> Any:
        path = str(self.performer.session.layout.root / target)
        # doit refuses a target twice, which two spellings of one file's task would give it.
        targets = [path] if target and path not in self._targets else []
        self._targets.add(path)
        return ProductTask(name, [action], targets=targets, io={"capture": False}, **more)


def _target_as_typed(call: Call) -> str:
    """Return a clip's path without reading the workspace, which a fixture's would need."""
    return f"reduced/{call.item}" if call.task.name == "reduce" else ""


def _maker_of_file(file: str, root: Path) -> tuple[TaskSpec, str | None] | None:
    """Return what makes a file that a task reads. A file that is there with no source is plain."""
    found = maker_of(Path(file).absolute(), root)
    if not (found and found[1]):
        return found
    is_fixture = found[0].name == "synth" and looks_like_media(found[1])
    return (
        found
        if is_fixture or os.path.lexists(root / "full" / found[1]) or not os.path.lexists(file)
        else None
    )
