"""The tasks of a workspace, on ./corpus or on $CORPUS_DIR, and two for this checkout."""

import os
import sys
from pathlib import Path

from doit import get_initial_workdir

from corpus_tasks.tasks.app import take_over

CHECKOUT = Path(__file__).resolve().parent


def task_test() -> dict[str, object]:
    """Run this project's tests"""
    return {"actions": [[sys.executable, "-m", "pytest", "-n", "auto", "--dist", "worksteal"]]}


chosen = os.environ.get("CORPUS_DIR")
take_over(Path(get_initial_workdir(), chosen) if chosen else CHECKOUT / "corpus", globals())
