"""The gate, which alone decides whether a clip's observation matches its sample's."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Self

from corpus_tasks.model.codes import lost_codes
from corpus_tasks.model.comparison import Change, Finding, Kind
from corpus_tasks.model.differences import UNCLASSIFIED, difference
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import Accept
from corpus_tasks.model.shapes import shape_of, signatures_of, without_bits
from corpus_tasks.model.stability import unstable_names

Words = frozenset[str]


class Grade(IntEnum):
    """How closely a clip matches its sample, from worst to best."""

    FAILED = 0
    RELAXED = 1
    COVERING = 2
    EXACT = 3


def _part(kind: Kind, side: str, wording: str) -> Words:
    return field(default=frozenset(), metadata={"kind": kind, "side": side, "wording": wording})


@dataclass(frozen=True, slots=True)
class Difference:
    """A clip's difference from its sample, in the parts that rules name. It is false if empty."""

    outcome: Words = field(default=frozenset(), metadata={"wording": "{}"})
    state_missing: Words = _part(Kind.STATE, "lost", "the clip lacks the state {}")
    state_extra: Words = _part(Kind.STATE, "gained", "only the clip has the state {}")
    detections_missing: Words = _part(Kind.DETECTION, "lost", "the clip lacks the detection {}")
    detections_extra: Words = _part(Kind.DETECTION, "gained", "only the clip has the detection {}")
    signatures_missing: Words = _part(Kind.CLASS, "lost", "the clip lacks the error class {}")
    shapes_missing: Words = _part(Kind.ERROR, "lost", "the clip lacks the error {}")
    shapes_extra: Words = _part(Kind.ERROR, "gained", "only the clip has the error {}")
    warnings_missing: Words = _part(Kind.WARNING, "lost", "the clip lacks the warning {}")
    warnings_extra: Words = _part(Kind.WARNING, "gained", "only the clip has the warning {}")
    outputs_missing: Words = _part(Kind.OUTPUT, "lost", "only for the sample, {}")
    outputs_extra: Words = _part(Kind.OUTPUT, "gained", "only for the clip, {}")
    codes_missing: Words = field(
        default=frozenset(), metadata={"wording": "only the sample has {}"}
    )
    codes_extra: Words = field(default=frozenset(), metadata={"wording": "only the clip has {}"})

    @classmethod
    def between(cls, sample: Observation, clip: Observation) -> Self:
        change = difference(sample, clip, same_input=False)
        parts = {
            part.name: Words(
                finding.word
                for finding in getattr(change, part.metadata["side"])
                if finding.kind is part.metadata["kind"] and finding != _NO_CLASS
            )
            for part in fields(cls)
            if "kind" in part.metadata
        }
        return cls(
            outcome=Words(_outcomes(change)),
            codes_missing=Words(lost_codes(sample.codes, clip.codes)),
            codes_extra=Words(lost_codes(clip.codes, sample.codes)),
            **parts,
        )

    def __len__(self) -> int:
        return len(list(self._items()))

    def __str__(self) -> str:
        return "; ".join(wording.format(word) for wording, word in self._items())

    def words(self) -> Words:
        return Words(word for _, word in self._items())

    def _items(self) -> Iterator[tuple[str, str]]:
        for part in fields(self):
            for word in sorted(getattr(self, part.name)):
                yield part.metadata["wording"], word


def _outcomes(change: Change) -> Iterator[str]:
    """Yield a sentence for each change of the result, or of the operation that failed."""
    for findings, side, sentences in (
        (change.gained, "clip", _GAINED_RESULTS),
        (change.lost, "sample", _LOST_RESULTS),
    ):
        for kind, word in findings:
            if kind is Kind.RESULT:
                yield sentences[word]
            elif kind is Kind.FAILED_OPERATION:
                yield f"{word} failed only on the {side}"


_NO_CLASS = Finding(Kind.CLASS, UNCLASSIFIED)  # The errors behind it count by themselves.
_GAINED_RESULTS = {"failed": "the tool failed on the clip", "ignored": "the tool ignored the clip"}
_LOST_RESULTS = {
    "failed": "the tool succeeded on the clip",
    "ignored": "the tool did not ignore the clip",
}
WAIVABLE = tuple(name for name in Accept.model_fields if name.endswith(("_missing", "_extra")))


@dataclass(frozen=True, slots=True)
class GateResult:
    """A clip's grade, with the differences behind it."""

    grade: Grade
    difference: Difference  # every difference, blocking or not
    blocking: Difference  # the part that fails the clip


def gate(
    sample: Observation,
    clip: Observation,
    accept: Accept | None = None,
    method: Method | None = None,
) -> GateResult:
    """Grade a clip's observation against its sample's, under its `accept` rule if it has one."""
    whole = Difference.between(sample, clip)
    blocking = _beyond_covering(whole, unstable_names(sample) | unstable_names(clip))
    if not blocking:
        return GateResult(Grade.COVERING if whole else Grade.EXACT, whole, blocking)
    if accept and applies(accept, method):
        blocking = _beyond_rule(blocking, accept)
    return GateResult(Grade.FAILED if blocking else Grade.RELAXED, whole, blocking)


def applies(accept: Accept, method: Method | None) -> bool:
    """Return whether a rule holds for a clip that was cut by this method.

    A rule that names a method holds only for that one, whether it cuts the head or a region.
    """
    return not accept.method or (method is not None and accept.method.at_head is method.at_head)


def waived(difference: Difference, accept: Accept) -> dict[str, tuple[str, ...]]:
    """Return the part of a rule that this difference uses."""
    used = {
        part: tuple(
            name
            for name in getattr(accept, part)
            if any(_names(part, name, word) for word in getattr(difference, part))
        )
        for part in WAIVABLE
    }
    return {part: names for part, names in used.items() if names}


def _beyond_covering(difference: Difference, unstable: Words) -> Difference:
    """Return the differences that keep a clip from covering its sample.

    A missing error shape that has a class is left out, since a missing class counts by itself.
    """
    unclassified = (shape for shape in difference.shapes_missing if not signatures_of([shape]))
    return replace(
        difference,
        detections_extra=Words(),
        warnings_extra=Words(),
        # No film is kept whole for a warning that it shows only now and then.
        warnings_missing=Words(
            word
            for word in difference.warnings_missing
            if str(Finding(Kind.WARNING, word)) not in unstable
        ),
        shapes_missing=Words(unclassified),
    )


def _beyond_rule(blocking: Difference, accept: Accept) -> Difference:
    """Return the blocking differences that the rule does not waive."""
    # A missing detection that is waived also waives the messages that announce it.
    gone = [shape_of(name) for name in waived(blocking, accept).get("detections_missing", ())]

    def left_of(part: str) -> Words:
        with_detection = gone if part in ("warnings_missing", "shapes_missing") else []
        return Words(
            word
            for word in getattr(blocking, part)
            if not any(_names(part, name, word) for name in getattr(accept, part))
            and not any(_announces(word, name) for name in with_detection)
        )

    left = replace(blocking, **{part: left_of(part) for part in WAIVABLE})
    # Where the rule lets the subject decide differently, its outputs may differ too.
    return (
        left if left == blocking else replace(left, outputs_missing=Words(), outputs_extra=Words())
    )


def _names(part: str, name: str, word: str) -> bool:
    """Return whether a name in a rule refers to this finding.

    Older rules files cut a detection off before the word "detected".
    """
    if part == "detections_missing":
        return _announces(word, name)
    return word == without_bits(name)


def _announces(message: str, detection: str) -> bool:
    return message == detection or message.startswith(f"{detection} detected")
