"""Where a job's heavy part runs: in this process, or on a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import ParamSpec, Protocol, TypeVar

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class Executor(Protocol):
    @property
    def threads(self) -> int:
        """The number of threads that it can keep busy. Asking costs nothing."""

    def turn(self) -> AbstractContextManager[None]:
        """A job runs inside this block, which waits until there is room for it."""

    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        """Wait for `work`: a module's own function, which takes plain values and opens no store."""

    def close(self) -> None:
        """Afterwards nothing of this run goes on anywhere."""


class InThisProcess:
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
    """A semaphore whose size can change, and which keeps the order: the longest jobs come first."""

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
