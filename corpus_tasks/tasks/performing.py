"""Performs the product's tasks of one call, each once, and says how the call has ended."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.messages import Message, counted
from corpus_tasks.model.layout import Layout
from corpus_tasks.model.settings import NotifySettings
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.report.words import duration
from corpus_tasks.tasks.calls import Call, spellings
from corpus_tasks.tasks.registry import TASKS, with_needs
from corpus_tasks.tasks.session import Session
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace


class Performer:
    """Holds the lock and the session from the first task that needs them until `close`."""

    def __init__(
        self,
        layout: Layout,
        terminal: Terminal,
        stats: StatIndex,
        calls: Sequence[Call],
        **view: Any,
    ) -> None:
        """`calls` are all that are known to be wanted. `view` has options for `Workspace`."""
        self.calls = {call.name: call for call in calls}
        self.session = Session(layout, terminal, self._open_view, frozenset(self.calls))
        self.with_needs = True
        self.not_run: list[str] = []  # because of an earlier failure
        self.stats = stats  # all that the view has looked at
        self._view, self._is_locked = view, False
        self._done: dict[str, bool] = {}  # whether each task went well, by its name
        self._ending = ExitStack()
        self._began = time.monotonic()

    def start(self) -> None:
        """Take the lock if a call needs it, and let each check its options before any work."""
        for call in self.calls.values():
            if hook := getattr(call.task.module, "before_lock", None):
                hook(self.session, call.options)
        self._prepare([*self.calls.values()])

    def perform(self, call: Call) -> bool:
        """Run this task once, after those that it needs, and return whether all is well."""
        if call.name not in self._done:
            if call.name not in self.calls:
                self._prepare([call])
            if call.item is None:
                self._perform_whole(call)
            else:
                self._perform_items(call)
        return self._done[call.name]

    def perform_needs(self, call: Call) -> None:
        for name in call.task.needs if self.with_needs else ():
            self.perform(self.calls.get(name) or Call.of(TASKS[name]))

    def has_failed_on(self, item: str) -> bool:
        """Return whether a problem with this file has come up."""
        places = {item, f"full/{item}", f"reduced/{item}"}
        return any(name in places for name, _ in self.session.journal.problems)

    def read_anew(self) -> None:
        """Forget what was read of the workspace, which something else may have changed."""
        self.session.close_view()
        self.stats = StatIndex()

    def conclude(self) -> None:
        """Print the call's last lines."""
        session, journal = self.session, self.session.journal
        if session.summary and (journal.worked_on or journal.problems):
            session.note(f"After {duration(time.monotonic() - self._began)}: {session.summary}")
        elif session.summary:
            session.note(f"Up to date: {session.summary}")
        if failed := {name for name, _ in journal.problems}:
            words = "{files} could not be done. The next run redoes only what is missing."
            journal.warn(Message(words, files=counted(len(failed), "file")))
        elif journal.worked_on and session.next_step and not self.not_run:
            session.note(f"Next: {session.next_step}")
        if self.not_run:
            journal.warn(
                Message(f"Not run, since a task before failed: {', '.join(self.not_run)}.")
            )

    def close(self, code: int | None) -> None:
        """Clean up, send the notice, and free the lock. `code` is None after an interruption."""
        with self._ending:
            notice = NotifySettings()
            with suppress(
                CorpusError, OSError
            ):  # The run has said what is wrong with the settings.
                notice = self.session.workspace.settings.notify
            self._ending.callback(self._notify, notice, code)
            self.session.close_view()

    def _perform_whole(self, call: Call) -> None:
        self.perform_needs(call)
        if self.session.verdict_failed:
            self.not_run.append(call.name)
        else:
            call.task.module.run(self.session, call.options)
        self._done[call.name] = not self.session.exit_code

    def _perform_items(self, first: Call) -> None:
        """Make this file together with the task's other wanted files, so that all cores work."""
        session, task = self.session, first.task
        wanted = [c for c in (*self.calls.values(), first) if c.task is task and c.item is not None]
        items = {
            call.name: find_item(session, call) for call in wanted if call.name not in self._done
        }
        if session.verdict_failed:
            self.not_run += items
        else:
            task.module.build(session, {*items.values()})
        went_well = not (session.verdict_failed or session.catalog.is_refused)
        self._done |= {name: went_well and not self.has_failed_on(items[name]) for name in items}

    def _prepare(self, calls: Sequence[Call]) -> None:
        session = self.session
        must_lock = not self._is_locked and any(call.locks for call in calls)
        if must_lock:
            self._ending.enter_context(locked(session.layout.private))
            self._is_locked = True
            session.close_view()
            session.layout.stamp.unlink(missing_ok=True)
        for call in calls:
            if hook := getattr(call.task.module, "prepare", None):
                hook(session, call.options)
        if must_lock and not all(hasattr(call.task.module, "TIDIES_ITSELF") for call in calls):
            needed = with_needs(tuple(call.task.name for call in calls))
            session.workspace.scratch.tidy(samples_too=any(TASKS[n].reads_samples for n in needed))

    def _open_view(self, journal: Journal) -> Workspace:
        writes_nothing = any(
            getattr(call.options, "validate", False) for call in self.calls.values()
        )
        dry = writes_nothing or not self._is_locked
        workspace = Workspace.at(self.session.layout, journal, self.stats, dry=dry, **self._view)
        if (
            self._is_locked and self._done
        ):  # A view that follows another also clears up after itself.
            workspace.scratch.tidy(samples_too=False)
        return workspace

    def _notify(self, notice: NotifySettings, code: int | None) -> None:
        session, journal = self.session, self.session.journal
        if notice.url:
            from corpus_tasks.report.notice import RunSummary, send_notice

            failed = {name for name, _ in journal.problems}
            tasks = tuple(dict.fromkeys(call.task.name for call in self.calls.values()))
            seconds = time.monotonic() - self._began
            ending = RunSummary(tasks, code, seconds, len(journal.worked_on - failed), len(failed))
            if reason := send_notice(notice, ending):
                session.terminal.warn(Message(f"The notice was not sent: {reason}"))


def find_item(session: Session, call: Call) -> str:
    """Return the name of the file that a call means, whether it was typed plainly or escaped."""
    plain, unescaped = spellings(call.item or "")
    with suppress(WrongCall):
        return str(call.task.module.find(session, plain))
    return str(call.task.module.find(session, unescaped))
