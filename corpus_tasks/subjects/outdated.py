"""How a subject has an earlier version's raw output completed, in place of another run."""

from corpus_tasks.engine.sandbox import Program
from corpus_tasks.errors import Incomplete


class Outdated(Incomplete):
    """A cached output can be read once it also holds the logs of `addition`.

    That is a short program of the host's media tools, which only read the file.
    """

    def __init__(self, addition: Program) -> None:
        super().__init__("an earlier version's output is not up to date yet. Run `doit`.")
        self.addition = addition
