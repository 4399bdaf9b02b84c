"""The tasks of a workspace, on ./corpus or on $CORPUS_DIR, and two more for this checkout."""

import os
import sys
from pathlib import Path

from doit import get_initial_workdir

from corpus_tasks.tasks.app import take_over

_CHOSEN = os.environ.get("CORPUS_DIR")
WORKSPACE = Path(get_initial_workdir(), _CHOSEN) if _CHOSEN else Path(__file__).parent / "corpus"


def _become(*argv: str) -> None:
    """In place of this process, so that the terminal, Ctrl-C and the exit code are its own."""
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, "-m", *argv])


def task_demo() -> dict[str, object]:
    """Walk through it all on a few long synthetic samples"""
    return {"actions": [lambda: _become("corpus_tasks", "demo", str(WORKSPACE))]}


def task_test() -> dict[str, object]:
    """Run this project's tests; any further words choose among them"""
    # Tests often wait for a disk or a container, so there are more workers than cores.
    in_parallel = ("-n", str((os.cpu_count() or 1) * 2), "--dist", "worksteal")
    return {"actions": [lambda paths: _become("pytest", *in_parallel, *paths)], "pos_arg": "paths"}


take_over(WORKSPACE, globals())
