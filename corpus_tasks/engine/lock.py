"""One run at a time in a workspace. The kernel frees the lock however its holder ends."""

import fcntl
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus_tasks.errors import CorpusError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with (folder / "lock").open("a+", errors="replace") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise CorpusError(
                f"this workspace is locked by {lock.read() or 'another run'}. "
                "Wait for it to end, or stop it."
            ) from None
        program = Path(sys.argv[0]).name
        lock.truncate(0)
        lock.write(
            f"process {os.getpid()} ({program}) on {os.uname().nodename}, "
            f"running since {time.strftime('%Y-%m-%d %H:%M:%S')}"
        )
        lock.flush()
        yield
