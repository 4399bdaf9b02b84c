"""The worker's end of a call.

Dask sees nothing that it could log: a call arrives as sealed bytes under a random key, and leaves
as sealed bytes, whether it returned or raised. Dask cannot interrupt a call that it cancels, as it
does when the coordinator dies. So the call watches for that, and for its worker closing, and ends
its own processes.
"""

import asyncio
import pickle
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Status, get_worker

from corpus_tasks.engine.hashing import hash_file, key_of
from corpus_tasks.engine.supervision import Scope
from corpus_tasks.errors import CorpusError, explained

# The version is a hash of the source as it was loaded, since a number is easily left unchanged.
VERSION = key_of([hash_file(file) for file in sorted(Path(__file__).parents[2].rglob("*.py"))])
REINSTALL = "Install the coordinator's version there, and restart the worker."

_POLL_SECONDS = 0.2

_under_way: dict[Scope, str] = {}  # each call's run


class Pickled:
    """A pickled value, which Dask can neither look into nor print."""

    def __init__(self, value: object) -> None:
        self._content = pickle.dumps(value)

    def open(self) -> Any:
        return pickle.loads(self._content)


class Answer(NamedTuple):
    """What one call returned or raised, and the worker that ran it."""

    worker: str
    outcome: Any = None
    error: Exception | None = None


def objection(version: str, examine: Pickled) -> str:
    """Return why this worker cannot be used, or "" if it can."""
    if version != VERSION:
        return f"it has another version of corpus-tasks. {REINSTALL}"
    try:
        examine.open()()
    except (CorpusError, OSError) as error:
        return explained(error)
    return ""


def perform(run: str, key: str, work: Pickled) -> Pickled:
    address = get_worker().address
    try:
        with _until_cancelled(run, key):
            return Pickled(Answer(address, work.open()()))
    except (CorpusError, OSError) as error:
        return Pickled(Answer(address, error=error))
    except Exception as error:
        bug = RuntimeError(f"{error!r} on the worker at {address}")
        bug.add_note(traceback.format_exc())
        return Pickled(Answer(address, error=bug))


async def wind_up(run: str) -> None:
    """End this run's calls, and wait until they have cleared their scratch."""
    while scopes := [scope for scope, its_run in [*_under_way.items()] if its_run == run]:
        for scope in scopes:
            await asyncio.to_thread(scope.stop)
        await asyncio.sleep(_POLL_SECONDS)


def local_folder() -> Path:
    """On the worker's own disk. Dask removes it after the worker has ended, in whichever way."""
    return Path(get_worker().local_directory)


@contextmanager
def _until_cancelled(run: str, key: str) -> Iterator[None]:
    scope, done, worker = Scope(), threading.Event(), get_worker()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            task = worker.state.tasks.get(key)
            if not task or task.state == "cancelled" or worker.status is Status.closing:
                scope.stop()

    threading.Thread(target=watch, daemon=True).start()
    _under_way[scope] = run
    try:
        with scope.entered():
            yield
    finally:
        done.set()
        del _under_way[scope]
