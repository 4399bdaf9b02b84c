"""The coordinator's end of a call, and its list of usable workers.

Calls go only to workers that have passed a check, whenever they joined. A worker on which a call
finds something `Unavailable` is refused from then on, and another takes the call.
"""

import logging
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import dask
import distributed

from corpus_tasks.engine.cluster.worker import (
    REINSTALL,
    VERSION,
    Answer,
    Pickled,
    objection,
    perform,
    wind_up,
)
from corpus_tasks.engine.executor import Outcome, Turns
from corpus_tasks.engine.supervision import refuse_if_stopping
from corpus_tasks.errors import CorpusError, Incomplete, Stopped, Unavailable

_POLL_SECONDS = 0.2
# The scheduler is asked this often which workers have joined or left.
_REFRESH_SECONDS = 1
# This is Dask's setting for the wait for a connection. It also limits the wait for a first worker.
_CONNECT_TIMEOUT = "distributed.comm.timeouts.connect"
# A call that takes this many workers down with it is given up.
_MAX_LOSSES = 3
_LOGGERS = ("distributed", "distributed.client", "distributed.gc", "tornado.application", "asyncio")


class Cluster:
    """A connection to a Dask cluster that runs calls on usable workers. Any thread may call it."""

    def __init__(
        self,
        address: str,
        examine: Callable[[], None],  # is quick, and raises `Unavailable` on an unusable worker
        note: Callable[[str], None],
        resized: Callable[[int], None],  # receives the usable workers' total number of threads
    ) -> None:
        self._address, self._examine, self._note, self._resized = address, examine, note, resized
        self._run = os.urandom(8).hex()
        self._guard = threading.RLock()
        self._threads: dict[str, int] = {}  # the number on each connected worker
        self._admitted: set[str] = set()
        self._refused: set[str] = set()
        self._free_threads = Turns(1)
        self._asked = -float("inf")
        self._client: Any = _connect(address)
        self._last_usable = time.monotonic()  # when there last was a worker to use

    def call(self, work: Callable[[], Outcome], doubt: Callable[[], None]) -> Outcome:
        """Run `work` on a worker, and return its result.

        Before a worker is refused, `doubt` is called, and may raise a likelier cause.
        """
        losses = 0
        while losses < _MAX_LOSSES:
            # A call waits here, not on a busy worker, so it can go to one that joins later.
            with self._free_threads.take(), self._scheduler_errors():
                answer = self._attempt(Pickled(work))
            if not answer or isinstance(answer.error, Stopped):  # A worker died, or is closing.
                losses += 1
            elif isinstance(answer.error, Unavailable):
                doubt()
                self._refuse(answer.worker, str(answer.error))
            elif answer.error:
                raise answer.error
            else:
                return cast(Outcome, answer.outcome)
        raise Incomplete(
            "every worker that took it died. If memory ran out, give the workers fewer threads."
        )

    def close(self) -> None:
        """Wait until the workers have ended this run's calls, and then disconnect."""
        with suppress(Unavailable), self._scheduler_errors():
            if self._client.status == "running":
                # The list is fetched again, since Dask would keep trying a worker that just died.
                workers = [*self._admitted & self._client.nthreads().keys()]
                options = {"on_error": "ignore", "callback_timeout": _timeout()}
                self._client.run(wind_up, self._run, workers=workers, **options)
        with suppress(TimeoutError):
            self._client.close(timeout=_timeout())

    def _attempt(self, work: Pickled) -> Answer | None:
        """Submit the call once, and return its answer, or None if all its workers died.

        While one of them is left, Dask itself moves the call there.
        """
        workers = self._await_workers()
        key = f"corpus-{os.urandom(12).hex()}"
        future = self._client.submit(perform, self._run, key, work, key=key, workers=[*workers])
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        try:
            while not done.wait(_POLL_SECONDS):
                refuse_if_stopping()
                self._refresh_workers()
                if not workers & self._threads.keys():
                    return None
            return cast(Answer, future.result().open())
        except distributed.KilledWorker:
            return None
        finally:
            future.release()

    def _await_workers(self) -> set[str]:
        while True:
            refuse_if_stopping()
            with self._guard:
                self._refresh_workers()
                if usable := self._usable():
                    return usable
                if self._threads or time.monotonic() - self._last_usable > _timeout():
                    raise Unavailable(
                        f"the cluster at {self._address} has no worker that can be used. Start "
                        "one, or remove `scheduler` under [cluster] in corpus.toml to work here."
                    )
            time.sleep(_POLL_SECONDS)

    def _usable(self) -> set[str]:
        return (self._admitted - self._refused) & self._threads.keys()

    def _refresh_workers(self) -> None:
        with self._guard:
            if time.monotonic() - self._asked < _REFRESH_SECONDS:
                return
            if self._client.status != "running":
                raise ConnectionError("the connection was lost")
            before, threads = self._usable(), self._client.nthreads()
            new = threads.keys() - self._admitted - self._refused
            unreached = self._admit(new) if new else set()
            self._threads = {worker: threads[worker] for worker in threads.keys() - unreached}
            self._asked = time.monotonic()
            if before:
                self._last_usable = self._asked
            if self._usable() != before:
                self._announce()

    def _admit(self, workers: set[str]) -> set[str]:
        """Check new workers, and return those that did not answer.

        They are asked again for as long as the scheduler lists them.
        """
        answers = self._client.run(
            objection, VERSION, Pickled(self._examine), workers=[*workers], on_error="return"
        )
        for worker, answer in answers.items():
            if not answer:
                self._admitted.add(worker)
            elif isinstance(answer, str):
                self._refuse(worker, answer)
            elif not isinstance(answer, OSError):
                self._refuse(worker, f"it cannot load corpus-tasks ({answer!r}). {REINSTALL}")
        return workers - self._admitted - self._refused

    def _refuse(self, worker: str, why: str) -> None:
        with self._guard:
            if worker not in self._refused:
                was_usable = worker in self._usable()
                self._refused.add(worker)
                self._note(f"The worker at {worker} is refused: {why}")
                if was_usable:
                    self._announce()

    def _announce(self) -> None:
        usable = self._usable()
        threads = sum(self._threads[worker] for worker in usable)
        self._note(f"The cluster has {len(usable)} worker(s) with {threads} thread(s)")
        for resize in (self._free_threads.resize, self._resized):
            resize(max(threads, 1))  # One call goes on, to wait for a worker or to give up.

    @contextmanager
    def _scheduler_errors(self) -> Iterator[None]:
        try:
            yield
        except CorpusError:
            raise
        except Exception as error:
            raise Unavailable(
                f"the Dask scheduler at {self._address} failed: {_first_line(error)}. "
                "Check that it runs, with the same corpus-tasks and Dask as here, and run again."
            ) from error


def _connect(address: str) -> Any:
    # Whatever goes wrong is reported once, as a message of ours.
    for name in _LOGGERS:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    warnings.filterwarnings("ignore", module="distributed")
    try:
        return distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise Unavailable(
            f"no Dask scheduler answers at {address}: {_first_line(error)}. Start one, or correct "
            "`scheduler` under [cluster] in corpus.toml."
        ) from error


def _first_line(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0].rstrip(".")


def _timeout() -> float:
    return float(dask.utils.parse_timedelta(dask.config.get(_CONNECT_TIMEOUT)))
