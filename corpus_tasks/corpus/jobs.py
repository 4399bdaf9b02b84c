"""How the work on a collection is handed out, and how it speaks to the user."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Job:
    """The work on one file: one doit task. If it fails, the others go on."""

    name: str
    size: int
    run: Callable[[], None]


@dataclass(frozen=True, slots=True)
class Batch:
    """Jobs that may run side by side."""

    verb: str  # as in "catalog": what is done to each name
    jobs: Sequence[Job]


# A generator that waits at each `yield` until that batch is done. The rest runs on the main thread.
Work = Iterator[Batch]


class Journal(Protocol):
    def note(self, text: str) -> None:
        """Something that happened."""

    def remind(self, text: str) -> None:
        """Something that stays true, and is said again even when there is nothing to do."""

    def problem(self, name: str, text: str) -> None:
        """The work on this file could not be done, so the run will exit 2."""
