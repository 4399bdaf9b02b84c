"""Starts programs, each in a process group of its own, which is killed as a whole."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from corpus_tasks.engine import cleanup
from corpus_tasks.engine.supervision import Limits, refuse_if_stopping, supervised
from corpus_tasks.errors import Incomplete, NoSuchProgram

Argv = Sequence[str | Path]

# A file can cause these, and such files are what a corpus is for. Other signals come from outside.
CRASHES = frozenset(
    {signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP}
)
# Shells and runtimes exit with these codes when they, or their child, were killed.
_KILLED_BY_PROXY = {128 + number: number for number in (signal.SIGKILL, signal.SIGTERM)}

# Messages must not depend on the user's language, and mkvmerge needs UTF-8 to open most names.
LOCALE = {"LC_ALL": "C.UTF-8", "LANGUAGE": ""}


@dataclass(frozen=True, slots=True)
class Completed:
    """The exit code and the output of a program that has ended."""

    code: int
    stdout: str
    stderr: str


def run(
    argv: Argv,
    *,
    stdout: IO[bytes],
    stderr: IO[bytes],
    limits: Limits,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> int:
    """Run a program to its end, and return its exit code, or minus the signal if it crashed."""
    refuse_if_stopping()
    mark = cleanup.mark()
    try:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            cwd=cwd,
            env={**(environment or {}), **os.environ} | LOCALE | mark,
            start_new_session=True,
        )
    except OSError as error:
        raise NoSuchProgram(
            f"cannot start {argv[0]}: {error.strerror}. Check that it is installed and executable."
        ) from error

    def kill_group() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    try:
        with cleanup.minding("group", process.pid), supervised(kill_group, limits):
            process.wait()
    finally:
        process.kill()
        process.wait()  # One that was stopped as it started would stay as a zombie.
    return own_doing(process.returncode, argv[0])


def capture(argv: Argv, *, seconds: float = 600, cwd: Path | None = None) -> Completed:
    """Run a program whose output is small, and return that output with its exit code."""
    with _output_file() as stdout, _output_file() as stderr:
        code = run(argv, stdout=stdout, stderr=stderr, limits=Limits(seconds), cwd=cwd)
        return Completed(code, _text(stdout), _text(stderr))


def own_doing(code: int, program: str | Path) -> int:
    """Return `code` if the program ended by itself or crashed, and raise if it was killed."""
    number = _KILLED_BY_PROXY.get(code, -code)
    if number > 0 and number not in CRASHES:
        raise Incomplete(
            f"{Path(program).name} was killed by signal {number:d}. If memory ran out, "
            "run fewer files at once with `doit -n 1`."
        )
    return code


def _output_file() -> IO[bytes]:
    """Return a temporary file for output, in memory where the system allows.

    A full disk would cut the output short without an error.
    """
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("output"), "w+b")
    return tempfile.TemporaryFile()


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace")
