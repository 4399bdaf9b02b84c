"""What a kind of subject provides. It starts nothing: it says what to run, and reads the output."""

from typing import Protocol

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.sandbox import Program
from corpus_tasks.errors import Incomplete
from corpus_tasks.model.observation import Observation


class NoAnswer(Incomplete):
    """The subject ended by itself, and gave no answer. On the same file it would do so again."""


class Subject(Program, Protocol):
    def read(self, raw: RawOutput) -> Observation:
        """Fails closed: output that makes no sense raises `Incomplete`, and is not cached."""
