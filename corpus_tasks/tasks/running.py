"""`doit [OPTIONS] [TASK [OPTIONS]]...`: reads the call, and ends at once if nothing has changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from doit.cmd_run import Run

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.errors import Exit, WrongCall
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.tasks.doit_commands import split_options
from corpus_tasks.tasks.registry import DEFAULT_TASKS, TASKS, with_needs
from corpus_tasks.tasks.stamp import valid_stamp
from corpus_tasks.tasks.users_tasks import UsersTasks


@dataclass(frozen=True, slots=True)
class Invocation:
    """Where a command was given, and what its dodo.py holds."""

    layout: Layout
    terminal: Terminal
    users_tasks: UsersTasks
    started_in: Path

    @property
    def default_tasks(self) -> list[str]:
        return [*self.users_tasks.config.get("default_tasks", DEFAULT_TASKS)]


def run(invocation: Invocation, argv: Sequence[str]) -> int:
    """Run the tasks that these words name, and return the exit code."""
    with _leaving_no_old_report(invocation, argv):
        return _run(invocation, argv)


@contextmanager
def _leaving_no_old_report(invocation: Invocation, argv: Sequence[str]) -> Iterator[None]:
    """Remove the old page if a call for a new one fails, even on a word that cannot be read."""
    report = TASKS["report"]
    page, stats = invocation.layout.root / report.target, StatIndex()
    old = stats.note(page) if {report.name, report.target} & {*argv} else ""
    try:
        yield
    except Exception:
        if old and stats.refresh(page) == old:
            page.unlink()
        raise


def _run(invocation: Invocation, argv: Sequence[str]) -> int:
    values, words = split_options(Run, argv, par_type="thread")
    if values["par_type"] != "thread":
        raise WrongCall("jobs run on threads, each with processes of its own. Leave out -P.")
    options, stats = [*argv[: len(argv) - len(words)]], StatIndex()
    chosen = words or invocation.default_tasks
    is_skippable = not values["always"] and all(
        word in TASKS and TASKS[word].is_skippable for word in chosen
    )
    # The default tasks end with the audit, which says nothing new unless it is asked for.
    is_skippable |= not (values["always"] or words) and chosen == [*DEFAULT_TASKS]
    if is_skippable and _is_unchanged(invocation, with_needs(tuple(chosen)), stats):
        return Exit.FINE

    from corpus_tasks.tasks.executing import (
        run_tasks,  # It imports all that a no-op can do without.
    )

    return run_tasks(invocation, options, words, values, stats if is_skippable else None)


def _is_unchanged(invocation: Invocation, tasks: list[str], stats: StatIndex) -> bool:
    layout = invocation.layout
    if not layout.private.is_dir():
        return False
    with locked(layout.private):
        stamp = valid_stamp(layout, tasks, stats)
    if stamp:
        for line in (*stamp.reminders, f"Up to date: {stamp.summary}"):
            invocation.terminal.say(line)
    return bool(stamp)
