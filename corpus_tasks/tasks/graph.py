"""Hands the public tasks to doit, which orders them and runs their jobs on its threads.

A public task is a static name with a delayed creator, so a misspelt one is caught. When its turn
comes, its generator runs up to the first batch. Each job of that batch becomes a doit task, named
by a hash since doit cannot take every file name. A further delayed task waits for them, and runs
the generator on. Freshness is in the store, so only stale work ever becomes a task.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from doit.task import DelayedLoader, Task

from corpus_tasks.corpus.jobs import Batch, Work
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.tasks.calls import Call, module_of
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.table import TASKS, Public


def tasks_to_run(session: Session, calls: Sequence[Call], ending: ExitStack) -> list[Any]:
    """One after another, since they share a workspace; their jobs run side by side.

    `ending` closes a generator that an error left waiting, so that it cleans up.
    """
    tasks: list[Any] = []
    for call in calls:
        work = ending.enter_context(closing(_work_of(session, call)))
        tasks.append(_delayed(session, call.task.name, work, [task.name for task in tasks[-1:]]))
    return tasks


def tasks_to_show(clean: Callable[[Public, bool], None], fresh: Callable[[str], bool]) -> list[Any]:
    """The same graph for the commands that run nothing."""

    def cleaner(task: Public) -> Callable[[bool], None]:
        return lambda dryrun: clean(task, dryrun)  # doit fills in `dryrun` by its name.

    return [
        _Quiet(
            task.name,
            None,
            doc=task.summary,
            task_dep=[*task.needs],
            uptodate=[partial(fresh, task.name)],
            clean=[cleaner(task)],
        )
        for task in TASKS.values()
    ]


class _Quiet(Task):  # type: ignore[misc]
    """doit would announce each clean action by its function's address."""

    def clean(self, outstream: Any, dryrun: bool) -> None:
        for action in self.clean_actions:
            action.py_callable(dryrun)


def _work_of(session: Session, call: Call) -> Generator[Batch, None, None]:
    if session.verdict_failed:
        session.not_run.append(call.task.name)
    else:
        yield from module_of(call.task).run(session, call.options) or ()


def _delayed(session: Session, name: str, work: Work, after: list[str]) -> Any:
    def advance() -> Iterator[Any]:
        session.terminal.end()
        if session.fatal:
            raise session.fatal
        if not (batch := next((batch for batch in work if batch.jobs), None)):
            yield Task(name, None)
            return
        # The longest first, so that none of them starts when the other workers are about to idle.
        jobs = sorted(batch.jobs, key=lambda job: -job.size)
        session.terminal.begin(batch.verb, [job.size for job in jobs])
        group = f"_{name.lstrip('_')}+"
        tasks = [
            Task(
                f"{group}:{key_of(job.name, index)[:16]}",
                [partial(session.perform, job)],
                title=lambda _, shown=f"{batch.verb} {job.name}": shown,
                io={"capture": False},
            )
            for index, job in enumerate(jobs)
        ]
        yield from tasks
        yield _delayed(session, group, work, [task.name for task in tasks])
        yield Task(name, None, task_dep=[group])

    return Task(name, None, task_dep=after, loader=DelayedLoader(advance))
