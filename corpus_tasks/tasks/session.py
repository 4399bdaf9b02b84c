"""What the tasks of one call share: a view of the workspace, and how the call is going."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from corpus_tasks.api import Corpus
from corpus_tasks.errors import Exit
from corpus_tasks.model.coverage import Coverage
from corpus_tasks.model.layout import Layout
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.entries import Entries
from corpus_tasks.workspace.jobs import Job, Journal
from corpus_tasks.workspace.workspace import Workspace

if TYPE_CHECKING:
    from corpus_tasks.stages.fixtures import Fixtures


@dataclass(kw_only=True)
class TerminalJournal(Journal):
    """A journal that prints what it is told."""

    terminal: Terminal

    def note(self, text: str) -> None:
        self.terminal.say(text)

    def warn(self, text: str) -> None:
        self.terminal.warn(text)

    def begin(self, verb: str, sizes: Sequence[int]) -> None:
        self.terminal.begin(verb, sizes)

    def started(self, job: Job) -> None:
        self.terminal.started(job.name)

    def finished(self, job: Job) -> None:
        self.terminal.finished(job.name, job.size)

    def end(self) -> None:
        self.terminal.end()


@dataclass
class Session:
    layout: Layout
    terminal: Terminal
    open_view: Callable[[Journal], Workspace]
    named: frozenset[str] = frozenset()  # the tasks on the command line

    coverage: Coverage | None = None  # once `audit` has run
    summary: str = ""  # the call's last line
    next_step: str = ""
    verdict_failed: bool = False  # it stops the call
    _clips: Clips | None = None

    @cached_property
    def journal(self) -> Journal:
        return TerminalJournal(terminal=self.terminal)

    @property
    def clips(self) -> Clips:
        self._clips = self._clips or Clips(Entries(self.open_view(self.journal)))
        return self._clips

    @property
    def catalog(self) -> Entries:
        return self.clips.catalog

    @property
    def workspace(self) -> Workspace:
        return self.clips.workspace

    @cached_property
    def fixtures(self) -> "Fixtures":
        """The workspace's recipes, for their names."""
        from corpus_tasks.stages.fixtures import Fixtures

        return Fixtures(self.workspace)

    @property
    def corpus(self) -> Corpus:
        """The API, on this session's view."""
        return Corpus(lambda _: nullcontext(self.clips))

    @property
    def exit_code(self) -> Exit:
        if self.journal.problems:
            return Exit.NOT_DONE
        return Exit.VERDICT_FAILED if self.verdict_failed else Exit.FINE

    def note(self, text: str) -> None:
        self.terminal.say(text)

    def close_view(self) -> None:
        """Drop what was read of the workspace. The next task reads it anew."""
        if clips := self._clips:
            self._clips = None
            clips.workspace.close()
