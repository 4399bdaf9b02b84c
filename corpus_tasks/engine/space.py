"""Keeps the workers' disposable copies within the free space: when it is short, they take turns."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus_tasks.errors import Incomplete

# For logs and small files, and so that the store can still be written.
_SPARE_BYTES = 1 << 20
# With less than this free, a write has probably failed, whether or not its program says so.
_MIN_FREE_BYTES = 1 << 18

_seen_full: dict[int, float] = {}  # when last, by device


def ran_out(folder: Path, since: float) -> bool:
    """Whether any run has found this disk full. The one that filled it may have cleared up."""
    device = folder.stat().st_dev
    if shutil.disk_usage(folder).free < _MIN_FREE_BYTES:
        _seen_full[device] = time.monotonic()
    return device in _seen_full and _seen_full[device] >= since


class _Reservations:
    def __init__(self) -> None:
        self._released = threading.Condition()
        self._reserved = 0

    @contextmanager
    def reserve(self, folder: Path, size: int) -> Iterator[None]:
        """Wait until `size` bytes are free in `folder`. Refuses if they never can be."""
        folder.mkdir(parents=True, exist_ok=True)
        with self._released:
            # What others reserved may be partly written already: counting it twice is safe.
            while (free := shutil.disk_usage(folder).free) < self._reserved + size + _SPARE_BYTES:
                if not self._reserved:
                    raise Incomplete(
                        f"it needs {(size + _SPARE_BYTES) / 1e6:,.0f} MB of scratch space, and "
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
