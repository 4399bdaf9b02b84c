"""What the tasks of one run share: the workspace, the terminal, and how the run is going."""

import threading
import traceback
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from corpus_tasks.corpus.jobs import Job
from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.memory import Memory
from corpus_tasks.engine.store import open_store
from corpus_tasks.engine.survey import Survey
from corpus_tasks.errors import (
    CorpusError,
    Exit,
    SlowPattern,
    Stopped,
    StoreDamaged,
    Unavailable,
    explained,
)
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal

if TYPE_CHECKING:
    from corpus_tasks.corpus.cataloguing import Cataloguing
    from corpus_tasks.corpus.clips import Clips
    from corpus_tasks.corpus.workspace import Workspace
    from corpus_tasks.model.coverage import Coverage


@dataclass
class Session:
    layout: Layout
    terminal: Terminal
    survey: Survey
    always: bool = False
    named: frozenset[str] = frozenset()  # the tasks on the command line
    users_tasks: list[str] = field(default_factory=list)  # those of the dodo file, which run last

    coverage: "Coverage | None" = None  # once `audit` has run
    summary: str = ""  # the run's last line
    next_step: str = ""
    reminders: list[str] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)
    verdict_failed: bool = False  # it stops the call
    not_run: list[str] = field(default_factory=list)  # the tasks that it stopped
    jobs_run: int = 0
    worked_on: set[str] = field(default_factory=set)
    fatal: CorpusError | None = None  # no further job would fare better

    _busy: int = 0
    _changed: threading.Condition = field(default_factory=threading.Condition)

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.layout.root, open_store(self.layout.private), self.survey)

    @cached_property
    def workspace(self) -> "Workspace":
        from corpus_tasks.corpus.workspace import Workspace

        return Workspace(self.layout, self.memory, self, self.always)

    @cached_property
    def catalog(self) -> "Cataloguing":
        from corpus_tasks.corpus.cataloguing import Cataloguing

        return Cataloguing(self.workspace)

    @cached_property
    def clips(self) -> "Clips":
        from corpus_tasks.corpus.clips import Clips

        return Clips(self.workspace, self.catalog)

    @property
    def exit_code(self) -> Exit:
        if self.problems:
            return Exit.NOT_DONE
        return Exit.VERDICT_FAILED if self.verdict_failed else Exit.FINE

    @property
    def files_failed(self) -> int:
        return len({name for name, _ in self.problems})

    def note(self, text: str) -> None:
        self.terminal.say(text)

    def remind(self, text: str) -> None:
        if text not in self.reminders:
            self.reminders.append(text)
            self.terminal.say(text)

    def problem(self, name: str, text: str) -> None:
        if (name, text) not in self.problems:
            self.problems.append((name, text))
            self.terminal.warn(Message("error: {name}: {text}", name=name, text=text))

    def perform(self, job: Job) -> None:
        """A worker's whole part. It never raises, since the other files go on."""
        with self.workspace.executor.turn():
            if not self.fatal:
                self._perform(job)

    def _perform(self, job: Job) -> None:
        with self._changed:
            self._busy += 1
            self.jobs_run += 1
            self.worked_on.add(job.name)
        self.terminal.started(job.name)
        try:
            job.run()
        except (Unavailable, SlowPattern, StoreDamaged, Stopped) as error:
            self.fatal = self.fatal or error
        except (CorpusError, OSError) as error:
            if not self.fatal:
                self.problem(job.name, explained(error))
        except Exception as error:
            self.problem(job.name, self._report_bug(error))
        finally:
            self.terminal.finished(job.name, job.size)
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()

    def wait_for_workers(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._busy, seconds)

    def _report_bug(self, error: Exception) -> str:
        log = self.layout.private / "bug.txt"
        write_atomically(log, traceback.format_exc().encode(errors="backslashreplace"))
        words = (
            "a bug in corpus-tasks ({error}). Please report it with " + self.layout.shown(log) + "."
        )
        return Message(words, error=PrivateText(repr(error), instead=type(error).__name__))
