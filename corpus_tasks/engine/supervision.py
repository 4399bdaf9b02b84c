"""Watches everything that runs, process or container, and ends it when it must end.

Worker threads get no signal and run no `finally` when the program is interrupted. So each running
thing registers how to stop it, and the main thread calls `stop_everything`. A cluster's
worker outlives the runs that it serves, so there each call has a `Scope` of its own.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from corpus_tasks.engine.executor import cores
from corpus_tasks.errors import Incomplete, Stopped, TimedOut

_POLL_SECONDS = 0.2


class Scope:
    """A set of running processes and containers that are stopped together."""

    def __init__(self, idle_cores: int = 0) -> None:
        self.stopping = False
        self.idle_cores = threading.Semaphore(idle_cores)
        self._guard = threading.Lock()
        self._running: set[Callable[[], None]] = set()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make whatever this thread starts inside the block belong to this scope."""
        token = _scope.set(self)
        try:
            yield
        finally:
            _scope.reset(token)

    @contextmanager
    def holding(self, stop: Callable[[], None]) -> Iterator[None]:
        with self._guard:
            self._running.add(stop)
        try:
            yield
        finally:
            stop()
            with self._guard:
                self._running.discard(stop)

    def stop(self) -> None:
        """End all that runs, and let nothing start afterwards."""
        with self._guard:
            self.stopping, stops = True, list(self._running)
        for stop in stops:
            stop()


_program = Scope(cores() - 1)
_scope = ContextVar("scope", default=_program)
stop_everything = _program.stop


@dataclass(slots=True)
class Limits:
    """The limits at which a run is ended. Steps may share one, and its clock starts when made."""

    seconds: float
    # This is asked for a longer limit only once the time is up, since finding that out is slow.
    extend: Callable[[], float] | None = None
    # This is polled during the run, and raises `Incomplete` to end it.
    guard: Callable[[], None] | None = None
    started: float = field(default_factory=time.monotonic)
    may_hang: bool = False  # whether running out of time is a result, and not a failure

    def enforce(self) -> None:
        if self.guard:
            self.guard()
        elapsed = time.monotonic() - self.started
        if elapsed > self.seconds and self.extend:
            self.seconds, self.extend = max(self.seconds, self.extend()), None
        if elapsed > self.seconds:
            raise TimedOut(
                f"timed out after {self.seconds:g} s. If it only needs longer, raise `timeout` "
                "in corpus.toml or give this sample a `timeout` rule; a `skip` rule leaves it out."
            )


@contextmanager
def supervised(stop: Callable[[], None], limits: Limits) -> Iterator[None]:
    """Enforce `limits` on what the block waits for. `stop` ends that, and is always called."""
    done = threading.Event()
    errors: list[Exception] = []

    def watch() -> None:
        try:
            while not done.wait(_POLL_SECONDS):
                limits.enforce()
        except Exception as error:
            errors.append(error)
            stop()

    with _scope.get().holding(stop):
        try:
            refuse_if_stopping()
            threading.Thread(target=watch, daemon=True).start()
            yield
        except Incomplete:
            if not errors:
                refuse_if_stopping()
                raise
        finally:
            done.set()
    if errors:
        raise errors[0]
    refuse_if_stopping()


def idle_cores() -> threading.Semaphore:
    """Return the cores that this thread may borrow, since no other job of its scope needs them."""
    return _scope.get().idle_cores


def refuse_if_stopping() -> None:
    if _scope.get().stopping:
        raise Stopped("interrupted")
