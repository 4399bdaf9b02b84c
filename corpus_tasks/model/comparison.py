"""How what one build did to a set of files differs from what another did."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.observation import Observation


class Kind(StrEnum):
    RESULT = "result"
    FAILED_OPERATION = "failed operation"
    STATE = "state"
    DETECTION = "detection"
    CLASS = "error class"
    WARNING = "warning"
    ERROR = "error"

    @property
    def is_wording(self) -> bool:
        """The shapes of messages change with every version of a tool. The rest are decisions."""
        return self in (Kind.WARNING, Kind.ERROR)


class Finding(NamedTuple):
    kind: Kind
    word: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.word}"


@dataclass(frozen=True, slots=True)
class Side:
    """A run, or a baseline."""

    label: str
    observations: Mapping[str, Observation]
    corpus: str = ""  # empty where it is not known, as is the mode
    mode: str = ""
    digests: Mapping[str, str] = field(default_factory=dict)
    incomplete: Mapping[str, str] = field(default_factory=dict)  # why, by name


@dataclass(frozen=True, slots=True)
class Change:
    """False if nothing changed."""

    gained: tuple[Finding, ...]
    lost: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return bool(self.gained or self.lost)

    def __str__(self) -> str:
        parts = (("gains", self.gained), ("loses", self.lost))
        return "; ".join(f"{verb} {finding}" for verb, findings in parts for finding in findings)


@dataclass(frozen=True, slots=True)
class Group:
    """The files that changed in one and the same way."""

    change: Change
    files: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Count:
    """How many of the compared files hold a finding."""

    finding: Finding
    before: int
    after: int

    @property
    def more_than_doubled(self) -> bool:
        return self.after > 2 * self.before

    @property
    def remark(self) -> str:
        if not (self.before and self.after):
            return "new" if self.after else "vanished"
        if self.after >= 2 * self.before:
            return "more than doubled" if self.more_than_doubled else "doubled"
        return ""


@dataclass(frozen=True, slots=True)
class Comparison:
    before: str
    after: str
    warnings: tuple[str, ...]  # why the two may not be comparable
    compared: int  # files that both sides finished
    decisions: tuple[Group, ...]
    wording: tuple[Group, ...]
    counts: tuple[Count, ...]  # of every decision, changed or not
    incomplete: tuple[Absent, ...]  # infrastructure failures, which say nothing of a build
    added: tuple[str, ...]
    removed: tuple[str, ...]
    replaced: tuple[str, ...]  # the same name for other bytes, so not compared
