"""Keeps the workers' disposable copies within the free space: when it is short, they take turns."""

import math
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus_tasks.errors import Incomplete

# This much is left for logs and small files, and so that the store can still be written.
_MARGIN_BYTES = 1 << 20
# With less than this free, a write has probably failed, whether or not its program says so.
_MIN_FREE_BYTES = 1 << 18

# A program can fill this much and clear it up again between two looks at the disk.
_AMPLE_BYTES = 1 << 30
_TRIAL_BYTES = 1 << 20
_FULL_DISK_MESSAGES = (b"No space left on device", b"Disk quota exceeded")

# This holds the time when each device was last seen with less than so many bytes free.
_seen_below: dict[tuple[int, int], float] = {}


def ran_out(folder: Path, since: float) -> bool:
    """Return whether any run has found this disk full. The one that filled it may be gone."""
    return _was_below(folder, _MIN_FREE_BYTES, since)


def was_short(folder: Path, since: float) -> bool:
    """Return whether a program's complaint of a full disk can be true of these disks.

    The words alone prove nothing: a title may hold them, and ffmpeg uses them for a full buffer.
    """
    folders = (folder, Path(tempfile.gettempdir()))
    return any(_was_below(each, _AMPLE_BYTES, since) or _refuses_writes(each) for each in folders)


def complains_of_space(text: bytes) -> bool:
    """Return whether a program's output says that a disk or a quota is full."""
    return any(words in text for words in _FULL_DISK_MESSAGES)


def _was_below(folder: Path, limit: int, since: float) -> bool:
    device, free = folder.stat().st_dev, shutil.disk_usage(folder).free
    for level in (_MIN_FREE_BYTES, _AMPLE_BYTES):
        if free < level:
            _seen_below[device, level] = time.monotonic()
    return _seen_below.get((device, limit), -math.inf) >= since


def _refuses_writes(folder: Path) -> bool:
    """Return whether a write fails. A quota, or a lack of inodes, leaves the free bytes alone."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(os.urandom(_TRIAL_BYTES))
    except OSError:
        return True
    return False


class _Reservations:
    def __init__(self) -> None:
        self._released = threading.Condition()
        self._reserved = 0

    @contextmanager
    def reserve(self, folder: Path, size: int) -> Iterator[None]:
        """Wait until `size` bytes are free in `folder`, and hold them. Raise if they never are."""
        folder.mkdir(parents=True, exist_ok=True)
        with self._released:
            # What others reserved may be partly written already: counting it twice is safe.
            while (free := shutil.disk_usage(folder).free) < self._reserved + size + _MARGIN_BYTES:
                if not self._reserved:
                    raise Incomplete(
                        f"it needs {(size + _MARGIN_BYTES) / 1e6:,.0f} MB of scratch space, and "
                        f"{folder} has {free / 1e6:,.0f} MB free. Free some space, or set "
                        "`scratch` under [paths] in corpus.toml to a roomier folder."
                    )
                self._released.wait()
            self._reserved += size
        try:
            yield
        finally:
            with self._released:
                self._reserved -= size
                self._released.notify_all()


reserve = _Reservations().reserve
