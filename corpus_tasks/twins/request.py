"""What is asked of the making of one twin, and what comes of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import NO_RULES, SampleRules
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.reduce.gate import Difference, Grade


@dataclass(frozen=True, slots=True)
class TwinRequest:
    """Everything that is needed to make one sample's twin."""

    sample: HashedFile
    entry: Observation
    outbox: Path  # the file to write the twin to
    settings: ReduceSettings
    rules: SampleRules = NO_RULES
    private_name: str = ""  # the sample's path in its collection, of which no part may show
    clip: HashedFile | None = None  # an exact clip, whose packets are read in place of the sample's
    known: bytes | None = None  # the JSON of a recipe to try before any search
    name: str | None = None  # what the subject sees each candidate as, if not as `twin_name`
    fresh: bool = False
    suspects: Mapping[str, float] = field(default_factory=dict)  # see `Runs`
    tell: Callable[[str], None] | None = None  # is told of each candidate


@dataclass(frozen=True, slots=True)
class Twin:
    """A proven twin. Only its `difference` may hold anything of the sample."""

    file: HashedFile  # under the name that it was proved by
    recipe: bytes  # as JSON, which is the same for equal recipes
    grade: Grade
    observation: Observation
    difference: Difference  # from the sample, which the gate allows
    runs: int


@dataclass(frozen=True, slots=True)
class NoTwin:
    """Why a sample has no twin. The reason may quote the subject, so it is private."""

    reason: str
    runs: int = 0
