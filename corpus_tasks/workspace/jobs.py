"""Runs the work on many files side by side, and tells a journal how it goes."""

import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from corpus_tasks.engine.executor import Executor
from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.scheduler import Scheduler
from corpus_tasks.engine.supervision import Scope
from corpus_tasks.errors import (
    CorpusError,
    SlowPattern,
    Stopped,
    StoreDamaged,
    Unavailable,
    explained,
)
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.layout import Layout

# How long jobs get to notice an interruption, before their scratch is cleared under them.
_GRACE_SECONDS = 10


class Enough(Exception):
    """A job has found what was wanted, so all the others are stopped."""


@dataclass(frozen=True, slots=True)
class Job:
    """The work on one file. If it fails, the others go on."""

    name: str
    size: int
    run: Callable[[], None]


@dataclass
class Journal:
    """Collects what a run has to tell. It prints nothing, which a subclass may."""

    problems: list[tuple[str, str]] = field(default_factory=list)  # a file, and what went wrong
    reminders: list[str] = field(default_factory=list)
    worked_on: set[str] = field(default_factory=set)

    def note(self, text: str) -> None:
        """Tell of something that happened."""

    def tried(self, name: str, candidate: str) -> None:
        """Tell of one candidate of a long search."""
        self.note(Message("{name}: tried {candidate}", name=name, candidate=candidate))

    def remind(self, text: str) -> None:
        """Tell of something that stays true, and is said again when there is nothing to do."""
        if text not in self.reminders:
            self.reminders.append(text)
            self.note(text)

    def problem(self, name: str, text: str) -> None:
        """Record that the work on this file could not be done."""
        if (name, text) not in self.problems:
            self.problems.append((name, text))
            self.warn(Message("error: {name}: {text}", name=name, text=text))

    def warn(self, text: str) -> None:
        """Tell of something that went wrong."""

    def begin(self, verb: str, sizes: Sequence[int]) -> None:
        """Tell that jobs on files of these sizes are about to run."""

    def started(self, job: Job) -> None:
        """Tell that a job has started."""

    def finished(self, job: Job) -> None:
        """Tell that a job has ended, well or not."""

    def end(self) -> None:
        """Tell that no job is left."""


@dataclass(frozen=True, slots=True)
class JobRunner:
    """Runs jobs on threads. Their heavy parts are processes, here or on a cluster."""

    executor: Executor
    journal: Journal
    layout: Layout
    threads: int | None = None  # by default, as many as the executor can keep busy

    def run(self, verb: str, jobs: Sequence[Job], *, in_order: bool = False) -> None:
        """Run these jobs to their ends. A failure that no other job would escape is raised.

        With `in_order`, the first jobs are the most urgent, so their batches are small.
        """
        if not jobs:
            return
        scope, fatal, ends = Scope(), list[Exception](), list[threading.Event]()
        turns = self.threads or self.executor.threads
        scheduler = Scheduler(turns, len(jobs), scope.idle_cores, starts_small=in_order)
        self.journal.begin(verb, [job.size for job in jobs])
        try:
            # The largest first, so that none starts when the other threads are about to idle.
            for job in jobs if in_order else sorted(jobs, key=lambda job: -job.size):
                if not scheduler.admit():
                    break
                # As a daemon, a thread that hangs on a dead mount cannot keep the program alive.
                work = partial(self._work, job, scheduler, scope, fatal, end := threading.Event())
                threading.Thread(target=work, daemon=True).start()
                ends.append(end)
            for end in ends:
                end.wait()
        except KeyboardInterrupt:
            scheduler.abandon()
            scope.stop()
            deadline = time.monotonic() + _GRACE_SECONDS
            for end in ends:
                end.wait(deadline - time.monotonic())
            raise
        finally:
            self.journal.end()
        if fatal and not isinstance(fatal[0], Enough):
            raise fatal[0]

    def _work(
        self,
        job: Job,
        scheduler: Scheduler,
        scope: Scope,
        fatal: list[Exception],
        end: threading.Event,
    ) -> None:
        with scope.entered(), scheduler.job():
            try:
                with self.executor.turn():
                    if not scheduler.is_abandoned:
                        self._attempt(job, fatal)
            except OSError as error:  # Even the journal, or a bug's report, could not be written.
                fatal.append(Unavailable(explained(error)))
            finally:
                if fatal:
                    scheduler.abandon()
                    if isinstance(fatal[0], Enough):
                        scope.stop()
                end.set()

    def _attempt(self, job: Job, fatal: list[Exception]) -> None:
        self.journal.worked_on.add(job.name)
        self.journal.started(job)
        try:
            job.run()
        except Stopped as error:
            fatal.append(error)
            return
        except (Unavailable, SlowPattern, StoreDamaged, Enough) as error:
            fatal.append(error)
        except (CorpusError, OSError) as error:
            if not fatal:
                self.journal.problem(job.name, explained(error))
        except Exception as error:
            self.journal.problem(job.name, self._report_bug(error))
        self.journal.finished(job)

    def _report_bug(self, error: Exception) -> Message:
        log = self.layout.private / "bug.txt"
        write_atomically(log, traceback.format_exc().encode(errors="backslashreplace"))
        return Message(
            "a bug in corpus-tasks ({error}). Please report it with {log}.",
            error=PrivateText(repr(error), instead=type(error).__name__),
            log=Message(self.layout.shown(log)),
        )
