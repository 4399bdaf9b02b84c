"""The limits on the runs and the time of one sample's search, for a clip or for a twin."""

import time

from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.reduce.runs import RUNS_TO_MEASURE, Runs
from corpus_tasks.reduce.trial import OutOfBudget


def require_budget(runs: Runs, settings: ReduceSettings) -> None:
    """Raise `OutOfBudget` if no further candidate may be judged."""
    # One run is held back for the winner's replay. Repeats count for less, or few are tried.
    spent = runs.count // (RUNS_TO_MEASURE if runs.suspects else 1)
    if spent >= settings.max_runs - 1:
        raise OutOfBudget(f"max_runs ({settings.max_runs}) was reached")
    if runs.count and time.monotonic() > runs.deadline:
        raise OutOfBudget(f"max_minutes ({settings.max_minutes:g}) was reached")
