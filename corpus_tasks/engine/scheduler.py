"""Decides which job may work, so that calls from many jobs can gather into one batch.

Only so many jobs have a turn at once. A job that joins a batch gives up its turn, so further jobs
start and join too. The first member then gets a turn, and does the work for all. So a job needs to
know nothing of the others, and outside a job there are no batches.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from corpus_tasks.errors import Stopped

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# This does the work on several items. It gives None for each that must be done alone.
BatchWork = Callable[[Sequence[Item]], Sequence[Outcome | None]]

# A larger batch saves little more, and loses more when it fails.
_LARGEST_BATCH = 32
# Where results are awaited one by one, batches start at this size.
_FIRST_BATCH = 3
# They grow by this factor in each round, and shrink by it after one that mostly failed.
_FACTOR = 4
# Each job that waits holds a thread, and perhaps some scratch space.
_MOST_WAITING = 512


@dataclass(eq=False)
class _Member:
    """One job's place in a batch."""

    kind: Hashable  # only members of one kind share a batch
    item: Any
    weight: float  # in proportion to the work
    turn: threading.Event = field(default_factory=threading.Event)
    leads: list["_Member"] = field(default_factory=list)  # its batch, if it is the first in it
    outcome: Any = None


class Scheduler:
    """The turns and the batches of one list of jobs."""

    def __init__(
        self, turns: int, jobs: int, idle: threading.Semaphore, *, starts_small: bool = False
    ) -> None:
        """`idle` is released once for each turn that no job will need any more."""
        self._turns = self._free = turns
        self._unstarted = self._unfinished = jobs
        self._idle = idle
        for _ in range(turns - jobs):
            idle.release()
        self._room = turns + min(turns * _LARGEST_BATCH, _MOST_WAITING)  # for further jobs
        self._first = _FIRST_BATCH if starts_small else _LARGEST_BATCH
        self._largest = _LARGEST_BATCH
        self.is_abandoned = False

        self._guard = threading.Lock()
        self._starts = threading.Semaphore(0)
        self._resuming: deque[threading.Event] = deque()
        self._gathered: list[_Member] = []
        self._running: dict[_Member, float] = {}  # when each leader began
        self._batches = 0
        self._weight_done = self._seconds_taken = 0.0
        self._hand_out()

    def admit(self) -> bool:
        """Wait until the next job has a turn, and return whether to start it."""
        self._starts.acquire()
        return not self.is_abandoned

    @contextmanager
    def job(self) -> Iterator[None]:
        """Return the block in which an admitted job runs, on a thread of its own."""
        _job.set(_Job(self))
        try:
            yield
        finally:
            with self._giving_up_turn():
                self._room, self._unfinished = self._room + 1, self._unfinished - 1
                if self._unfinished < self._turns:
                    self._idle.release()

    def abandon(self) -> None:
        """Start no further job, and stop those that wait for a batch."""
        with self._guard:
            if not self.is_abandoned:
                self._free = self._turns  # Those given to jobs that now never start are lost.
            self.is_abandoned, self._unstarted = True, 0
            self._resuming.extend(member.turn for member in self._gathered)
            self._gathered = []
            self._starts.release()
            self._hand_out()

    def join(self, member: _Member) -> None:
        """Wait until the member's batch is done, or until the member is to lead it."""
        with self._giving_up_turn():
            if self._largest > 1 and not self.is_abandoned:
                self._gathered.append(member)
            else:
                self._resuming.appendleft(member.turn)
        member.turn.wait()

    def lead(self, leader: _Member, work: BatchWork[Any, Any]) -> None:
        """Do the work of this member's batch, and let the others go on."""
        batch = leader.leads
        try:
            for member, outcome in zip(batch, work([each.item for each in batch]), strict=True):
                member.outcome = outcome
        finally:
            with self._guard:
                self._seconds_taken += time.monotonic() - self._running.pop(leader)
                self._weight_done += _weight_of(batch)
                if sum(member.outcome is None for member in batch) > len(batch) / 2:
                    self._largest //= _FACTOR
                self._resuming.extend(member.turn for member in batch[1:])
                self._hand_out()

    def wait_for(self, lock: threading.Semaphore) -> None:
        """Acquire the lock, without holding a turn that its owner may need."""
        with self._giving_up_turn():
            pass
        lock.acquire()
        with self._guard:
            self._resuming.append(turn := threading.Event())
            self._hand_out()
        turn.wait()

    @contextmanager
    def _giving_up_turn(self) -> Iterator[None]:
        with self._guard:
            yield
            self._free += 1
            self._hand_out()

    def _hand_out(self) -> None:
        """Give out the free turns: to jobs under way, to full batches, and then to new jobs."""
        while self._free:
            batch, is_full = self._next_batch()
            if self._resuming:
                self._resuming.popleft().set()
            elif self._unstarted and self._room and not is_full:
                self._unstarted, self._room = self._unstarted - 1, self._room - 1
                self._starts.release()
            elif batch:
                self._start(batch)
            else:
                return
            self._free -= 1

    def _next_batch(self) -> tuple[list[_Member], bool]:
        """Return the members that have waited longest, and whether no further one would fit."""
        batch: list[_Member] = []
        size = min(self._first * _FACTOR ** min(self._batches // self._turns, 3), self._largest)
        # No batch gets more than its share of what is left, so that all end at about one time.
        lightest = min((member.weight for member in self._gathered), default=0)
        left = self._unstarted * lightest + _weight_of(self._gathered) + self._weight_under_way()
        for member in self._gathered:
            if member.kind == self._gathered[0].kind:
                batch.append(member)
                if len(batch) >= size or _weight_of(batch) >= left / self._turns:
                    return batch, True
        return batch, False

    def _weight_under_way(self) -> float:
        """Return how much the running batches have left, at the pace of those that are done."""
        pace, now = self._weight_done / (self._seconds_taken or 1), time.monotonic()
        running = self._running.items()
        return sum(max(_weight_of(each.leads) - pace * (now - at), 0) for each, at in running)

    def _start(self, batch: list[_Member]) -> None:
        self._gathered = [member for member in self._gathered if member not in batch]
        leader, *others = batch
        if others:
            leader.leads, self._running[leader] = batch, time.monotonic()
            self._batches += 1
        leader.turn.set()


@dataclass(slots=True)
class _Job:
    """The job that a thread runs."""

    scheduler: Scheduler
    waited: float = 0


_job: ContextVar[_Job | None] = ContextVar("job", default=None)


def in_batch(
    kind: Hashable, item: Item, weight: float, work: BatchWork[Item, Outcome]
) -> Outcome | None:
    """Return this item's outcome from a batch of its kind, or None if it must be done alone."""
    if not (job := _job.get()):
        return None
    began, member = time.monotonic(), _Member(kind, item, weight)
    job.scheduler.join(member)
    if member.leads:
        job.scheduler.lead(member, work)
    job.waited += time.monotonic() - began
    if job.scheduler.is_abandoned and member.outcome is None:
        raise Stopped("interrupted")
    outcome: Outcome | None = member.outcome
    return outcome


def seconds_waited() -> float:
    """Return how long this job has spent on batches, which is mostly the time of other jobs."""
    return job.waited if (job := _job.get()) else 0


@contextmanager
def holding(lock: threading.Semaphore) -> Iterator[None]:
    """Hold a lock that other jobs may hold while they wait for a batch."""
    if not (job := _job.get()):
        lock.acquire()
    elif not lock.acquire(blocking=False):
        job.scheduler.wait_for(lock)
    try:
        yield
    finally:
        lock.release()


def _weight_of(members: Sequence[_Member]) -> float:
    return sum(member.weight for member in members)
