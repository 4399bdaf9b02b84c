"""These modules shrink one file, with no workspace, against a Python function or a command."""

from corpus_tasks.shrinking.function import runner_of, shrink

__all__ = ["runner_of", "shrink"]
