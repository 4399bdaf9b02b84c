"""What the checks look at, and what each gives back."""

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
class Result:
    summary: str  # shown only if there is no fault
    faults: Sequence[str] = ()
    notes: Sequence[str] = ()
    skipped: bool = False

    @classmethod
    def failing(cls, fault: str) -> Self:
        return cls("", [fault])


@dataclass(slots=True)
class DoctorContext:
    workspace: Workspace
    deadline: float  # seconds for a call to the storage or the engine
    # What earlier checks found out for later ones.
    builds: list[BuildSpec] = field(default_factory=list)
    copies_needed: int = 1

    @classmethod
    def of(cls, workspace: Workspace, deadline: float) -> Self:
        """On a view of its own, which changes nothing and prints nothing."""
        return cls(replace(workspace, dry=True, journal=Journal()), deadline)

    def read_settings(self) -> Settings:
        """If they are broken, the checks that can do without go on with the defaults."""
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
    """The folder, or else the one in which it would be made."""
    return next(each for each in (folder, *folder.parents) if each.exists())


def within(seconds: float, work: Callable[[], Answer]) -> Answer:
    """A call to a dead mount cannot be cancelled, so it is left behind on a thread of its own."""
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
