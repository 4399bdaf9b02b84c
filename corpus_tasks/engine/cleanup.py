"""A small cleanup process that outlives its parent, to end whatever the parent left running.

The parent lists each process group and container through a pipe, and removes it from the list when
it is gone. The pipe closes even on `kill -9`. A process that left its group, or was never listed,
is found by a mark in its environment. This file is also the cleanup process's program, so it
imports only the standard library.
"""

import atexit
import contextlib
import os
import signal
import site
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

_MARK = "CORPUS_TASKS_RUN"
_CLEAN_EXIT = "farewell"
# A child that was being started at the moment of a kill shows its mark a little later.
_STARTING_SECONDS = 0.1
_EXIT_SECONDS = 10


class _CleanupProcess:
    """The parent's handle on the cleanup process, which it starts on first use."""

    def __init__(self) -> None:
        self.token = os.urandom(16).hex()
        self._guard = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._guard:
            if not self._process:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-S", __file__, self.token],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    bufsize=0,
                    start_new_session=True,
                )
                atexit.register(self._shut_down, self._process)

    def send(self, line: str) -> None:
        with self._guard, contextlib.suppress(BrokenPipeError):
            if self._process and (pipe := self._process.stdin) and not pipe.closed:
                pipe.write(f"{line}\n".encode())

    def _shut_down(self, process: "subprocess.Popen[bytes]") -> None:
        with self._guard, contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(f"+{_CLEAN_EXIT}\n".encode(), _EXIT_SECONDS)


_cleanup = _CleanupProcess()


def mark() -> dict[str, str]:
    """Return the environment variable by which the cleanup process recognises a child."""
    _cleanup.start()
    return {_MARK: _cleanup.token}


@contextlib.contextmanager
def minding(kind: Literal["group", "container"], name: object) -> Iterator[None]:
    """Have the cleanup process end this group or container if the program dies in the block."""
    _cleanup.start()
    _cleanup.send(f"+{kind} {name}")
    try:
        yield
    finally:
        _cleanup.send(f"-{kind} {name}")


def _serve(token: str) -> None:
    listed: set[str] = set()
    for line in sys.stdin:
        (listed.add if line[0] == "+" else listed.discard)(line[1:].strip())

    def left(kind: str) -> list[str]:
        return [item.split()[1] for item in listed if item.startswith(f"{kind} ")]

    for group in left("group"):
        with contextlib.suppress(OSError):
            os.killpg(int(group), signal.SIGKILL)
    if _CLEAN_EXIT not in listed:
        time.sleep(_STARTING_SECONDS)
    killed: set[int] = set()
    while marked := _marked(token) - killed:
        for pid in marked:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        killed |= marked
    if containers := left("container"):
        _remove(containers)


def _marked(token: str) -> set[int]:
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{_MARK}={token}".encode() in (process / "environ").read_bytes():
                found.add(int(process.name))
    return found


def _remove(containers: list[str]) -> None:
    site.main()  # This was skipped at start-up, to start faster.
    import docker

    api = docker.from_env().api
    for name in containers:
        with contextlib.suppress(docker.errors.APIError):
            api.remove_container(name, force=True, v=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
