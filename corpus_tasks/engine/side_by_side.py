"""Runs several steps of one run at once, as far as other work leaves cores idle."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field, replace

from corpus_tasks.engine.launcher import Step
from corpus_tasks.engine.supervision import Limits, idle_cores
from corpus_tasks.errors import Stopped

_POLL_SECONDS = 0.05


def side_by_side(
    run: Callable[[Step, Limits], int], limits: Limits, steps: Sequence[Step]
) -> list[int]:
    """Return the steps' exit codes. The first that raises ends the others.

    The calling thread runs one step after another, and each core that is or falls idle joins in.
    """
    queue = _Queue(run, limits, deque(steps))
    others = [
        threading.Thread(target=copy_context().run, args=[queue.work_once_idle], daemon=True)
        for _ in steps[1:]
    ]
    for thread in others:
        thread.start()
    queue.work()
    for thread in others:
        thread.join()
    if queue.failures:
        raise queue.failures[0]
    return [queue.codes[step.name] for step in steps]


@dataclass
class _Queue:
    """The steps that wait for a thread, and how the others have ended."""

    run: Callable[[Step, Limits], int]
    limits: Limits
    waiting: deque[Step]
    codes: dict[str, int] = field(default_factory=dict)
    failures: list[BaseException] = field(default_factory=list)

    def work(self) -> None:
        while not self.failures:
            try:
                step = self.waiting.popleft()
            except IndexError:
                return
            try:
                self.codes[step.name] = self.run(step, replace(self.limits, guard=self._guard))
            except BaseException as error:
                self.failures.append(error)

    def work_once_idle(self) -> None:
        idle = idle_cores()
        while self.waiting and not self.failures:
            if idle.acquire(timeout=_POLL_SECONDS):
                self.work()
                idle.release()

    def _guard(self) -> None:
        if self.failures:
            raise Stopped("interrupted")
        if self.limits.guard:
            self.limits.guard()
