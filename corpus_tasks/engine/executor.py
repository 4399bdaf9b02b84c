"""Executors, which run a job's heavy part either in this process or on a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import ParamSpec, Protocol, TypeVar

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class Executor(Protocol):
    """Something that runs the heavy part of jobs, and limits how many run at once."""

    @property
    def threads(self) -> int:
        """Return the number of threads that it can keep busy. Asking costs nothing."""

    def turn(self) -> AbstractContextManager[None]:
        """Return a block for a job to run in, which first waits until there is room for it."""

    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        """Run `work`, and return its result.

        It must be a module-level function that takes plain values and opens no store.
        """

    def close(self) -> None:
        """End whatever still runs for this run, wherever that is."""


class InThisProcess:
    """The executor that runs each call in the calling thread."""

    @property
    def threads(self) -> int:
        return cores()

    def turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        return work(*args, **kwargs)

    def close(self) -> None:
        pass


class Turns:
    """A resizable semaphore that admits waiters in order, so the longest jobs stay first."""

    def __init__(self, size: int) -> None:
        self._size, self._taken = size, 0
        self._guard = threading.Lock()
        self._waiting: deque[threading.Event] = deque()

    def resize(self, size: int) -> None:
        with self._guard:
            self._size = size
            self._let_in()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._guard:
            self._waiting.append(own := threading.Event())
            self._let_in()
        own.wait()
        try:
            yield
        finally:
            with self._guard:
                self._taken -= 1
                self._let_in()

    def _let_in(self) -> None:
        while self._waiting and self._taken < self._size:
            self._taken += 1
            self._waiting.popleft().set()


def cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1
