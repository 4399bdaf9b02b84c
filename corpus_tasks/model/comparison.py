"""How what one build did to a set of files differs from what another did."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple, Self

from corpus_tasks.messages import Message, joined
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.output_changes import OutputChange
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.model.shapes import without_bits


class Kind(StrEnum):
    RESULT = "result"
    FAILED_OPERATION = "failed operation"
    STATE = "state"
    DETECTION = "detection"
    CLASS = "error class"
    WARNING = "warning"
    ERROR = "error"
    OUTPUT = "output"  # a fact that a clip's outputs share with its sample's

    @property
    def is_message(self) -> bool:
        """Whether it is free text, which a new version of a tool may reword."""
        return self in (Kind.WARNING, Kind.ERROR)


_ORDER = {kind: place for place, kind in enumerate(Kind)}


class Finding(NamedTuple):
    kind: Kind
    word: str

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, _, word = text.partition(": ")
        return cls(Kind(kind), without_bits(word))

    def __str__(self) -> str:
        return Message("{kind}: {word}", kind=self.kind, word=self.word)


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return the findings by kind, with the messages after the decisions."""
    return tuple(sorted(findings, key=lambda finding: (_ORDER[finding.kind], finding.word)))


@dataclass(frozen=True, slots=True)
class Side:
    """A run, or a baseline."""

    label: str
    observations: Mapping[str, Observation]
    corpus: str = ""  # empty where it is not known, as is the mode
    mode: str = ""
    digests: Mapping[str, str] = field(default_factory=dict)
    incomplete: Mapping[str, str] = field(default_factory=dict)  # why, by name
    sources: Mapping[str, str] = field(default_factory=dict)  # the hash of each clip's sample
    build: Build | None = None  # of a run, where it is known
    is_part: bool = False  # it ran only some files, so it says nothing of the others


@dataclass(frozen=True, slots=True)
class Change:
    """What one file gained, lost and wrote differently. It is false if nothing changed."""

    gained: tuple[Finding, ...] = ()
    lost: tuple[Finding, ...] = ()
    outputs: tuple[OutputChange, ...] = ()

    @classmethod
    def of(
        cls,
        gained: Iterable[Finding],
        lost: Iterable[Finding],
        outputs: Iterable[OutputChange] = (),
    ) -> Self:
        return cls(in_order(gained), in_order(lost), tuple(outputs))

    def __bool__(self) -> bool:
        return bool(self.gained or self.lost or self.outputs)

    def __str__(self) -> str:
        parts = (("gains {finding}", self.gained), ("loses {finding}", self.lost))
        said = [Message(verb, finding=str(each)) for verb, findings in parts for each in findings]
        return joined("; ", [*said, *self.output_sentences()])

    def shows(self, other: "Change") -> bool:
        """Return whether this is a change, with all of the other's findings but its messages."""
        pairs = ((self.gained, other.gained), (self.lost, other.lost))
        lacking = (each for own, theirs in pairs for each in theirs if each not in own)
        return bool(self) and all(each.kind.is_message for each in lacking)

    def output_sentences(self) -> Iterator[Message]:
        """Yield a sentence for each changed output, as in "output {stem}.mkv: audio 1 is gone"."""
        for file, grouped in groupby(self.outputs, key=lambda change: change.file):
            changes = [*grouped]
            # A sentence about a track has a subject of its own.
            template = (
                "output {file}: {what}" if "track" in changes[0].values else "output {file} {what}"
            )
            yield Message(template, file=file, what=Message("; ".join(map(str, changes))))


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
    counts: tuple[Count, ...]  # of every finding but the messages, changed or not
    incomplete: tuple[Absent, ...]  # infrastructure failures, which say nothing of a build
    added: tuple[str, ...]
    removed: tuple[str, ...]
    replaced: tuple[str, ...]  # the same name for other bytes, so not counted
    replacements: tuple[Group, ...] = ()  # how the findings of those other bytes differ
    renamed: tuple[tuple[str, str], ...] = ()  # old and new; all else uses the new name
    # What each file wrote before and after, where that has changed.
    outputs: Mapping[str, tuple[Outputs, Outputs]] = field(default_factory=dict)
