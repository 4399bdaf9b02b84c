"""The context that the checks look at, and the result that each returns."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from corpus_tasks.errors import CorpusError, TimedOut
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.settings import Settings
from corpus_tasks.workspace.workspace import Workspace

Answer = TypeVar("Answer")


@dataclass(frozen=True, slots=True)
class CheckResult:
    """What one check found. It has failed if it has any faults."""

    summary: str  # shown only if there is no fault
    faults: Sequence[str] = ()
    notes: Sequence[str] = ()
    skipped: bool = False

    @classmethod
    def failing(cls, fault: str) -> Self:
        return cls("", [fault])


@dataclass(slots=True)
class DoctorContext:
    """The workspace that the checks look at, and what they pass on to each other."""

    workspace: Workspace
    deadline: float  # seconds for a call to the storage or the engine
    # Earlier checks set these for later ones.
    builds: list[BuildSpec] = field(default_factory=list)
    copies_needed: int = 1

    @classmethod
    def of(cls, workspace: Workspace, deadline: float) -> Self:
        """Return a context on a copy of the workspace that changes nothing and prints nothing."""
        return cls(replace(workspace, dry=True, journal=Journal()), deadline)

    def read_settings(self) -> Settings:
        """Return the settings. If they are broken, raise, and leave later checks the defaults."""
        try:
            _ = self.workspace.full_catalog, self.workspace.rules_file  # They check their keys.
            return self.workspace.settings
        except (CorpusError, OSError):
            self.workspace = replace(self.workspace, given_settings=Settings())
            raise

    @property
    def scratch(self) -> Path:
        return existing(self.workspace.scratch.folder)


def existing(folder: Path) -> Path:
    """Return the folder if it exists, or else its nearest parent that does."""
    return next(each for each in (folder, *folder.parents) if each.exists())


def within(seconds: float, work: Callable[[], Answer]) -> Answer:
    """Return the result of `work`, or raise `TimedOut` if it takes more than `seconds`.

    A call to a dead mount cannot be cancelled, so it is left behind on a thread of its own.
    """
    answer: Future[Answer] = Future()

    def attempt() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if not wait([answer], seconds).done:
        raise TimedOut(f"no answer within {seconds:g} s")
    return answer.result()
