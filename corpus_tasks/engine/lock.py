"""The lock that allows one run at a time in a workspace. The kernel frees it if its holder dies."""

import fcntl
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpus_tasks.errors import CorpusError


@contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold the lock for this block. If another run has it, raise, or with `wait`, wait for it."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("a+b", buffering=0) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            lock.seek(0)
            holder = lock.read().decode(errors="replace") or "another run"
            raise CorpusError(
                f"this workspace is locked by {holder}. Wait for it to end, or stop it."
            ) from None
        holder = (
            f"process {os.getpid()} ({Path(sys.argv[0]).name}) on {os.uname().nodename}, "
            f"running since {time.strftime('%Y-%m-%d %H:%M:%S')}"
        )
        with suppress(OSError):  # A full disk must not keep `gc` out.
            lock.truncate(0)
            lock.write(os.fsencode(holder))
        yield
