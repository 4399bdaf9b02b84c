"""The one function that decides whether a clip's observation matches its sample's."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Self

from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.outputs import shared_facts
from corpus_tasks.model.rules import Accept
from corpus_tasks.model.shapes import shape_of, signatures_of

Words = frozenset[str]


class Grade(IntEnum):
    FAILED = 0
    RELAXED = 1
    COVERING = 2
    EXACT = 3


def _words(wording: str) -> Words:
    return field(default=frozenset(), metadata={"wording": wording})


@dataclass(frozen=True, slots=True)
class Difference:
    """How a second observation departs from a first. False if it does not."""

    outcome: Words = _words("")
    state_missing: Words = _words("missing state")
    state_extra: Words = _words("extra state")
    detections_missing: Words = _words("missing detection")
    detections_extra: Words = _words("extra detection")
    signatures_missing: Words = _words("missing error class")
    shapes_missing: Words = _words("missing error")
    shapes_extra: Words = _words("new error")
    warnings_missing: Words = _words("missing warning")
    warnings_extra: Words = _words("extra warning")
    outputs_missing: Words = _words("only for the sample,")
    outputs_extra: Words = _words("only for the clip,")

    @classmethod
    def between(cls, sample: Observation, clip: Observation) -> Self:
        outcomes = ((name, getattr(sample, name), getattr(clip, name)) for name in _OUTCOME)
        written, written_too = Words(), Words()
        if sample.outputs is not None and clip.outputs is not None:
            written, written_too = shared_facts(sample.outputs), shared_facts(clip.outputs)
        return cls(
            outcome=Words(f"{name} {now}, not {was}" for name, was, now in outcomes if was != now),
            state_missing=Words(sample.state).difference(clip.state),
            state_extra=Words(clip.state).difference(sample.state),
            detections_missing=Words(sample.detections).difference(clip.detections),
            detections_extra=Words(clip.detections).difference(sample.detections),
            signatures_missing=Words(
                signatures_of(sample.error_shapes) - signatures_of(clip.error_shapes)
            ),
            shapes_missing=Words(sample.error_shapes).difference(clip.error_shapes),
            shapes_extra=Words(clip.error_shapes).difference(sample.error_shapes),
            warnings_missing=Words(sample.warnings).difference(clip.warnings),
            warnings_extra=Words(clip.warnings).difference(sample.warnings),
            outputs_missing=written - written_too,
            outputs_extra=written_too - written,
        )

    def __len__(self) -> int:
        return len(list(self._items()))

    def __str__(self) -> str:
        return "; ".join(f"{wording} {word}".strip() for wording, word in self._items())

    def words(self) -> Words:
        return Words(word for _, word in self._items())

    def _items(self) -> Iterator[tuple[str, str]]:
        for part in fields(self):
            for word in sorted(getattr(self, part.name)):
                yield part.metadata["wording"], word


_OUTCOME = ("result", "failed_operation", "ignored")
WAIVABLE = tuple(name for name in Accept.model_fields if name.endswith(("_missing", "_extra")))


@dataclass(frozen=True, slots=True)
class Verdict:
    grade: Grade
    difference: Difference  # all of it
    blocking: Difference  # the part that fails the clip


def gate(
    sample: Observation,
    clip: Observation,
    accept: Accept | None = None,
    method: Method | None = None,
) -> Verdict:
    difference = Difference.between(sample, clip)
    blocking = _beyond_covering(difference)
    if not blocking:
        return Verdict(Grade.COVERING if difference else Grade.EXACT, difference, blocking)
    if accept and applies(accept, method):
        blocking = _beyond_rule(blocking, accept)
    return Verdict(Grade.FAILED if blocking else Grade.RELAXED, difference, blocking)


def applies(accept: Accept, method: Method | None) -> bool:
    """A rule that names a method is for clips cut that way, from the head or from a region."""
    return not accept.method or (method is not None and accept.method.at_head is method.at_head)


def waived(difference: Difference, accept: Accept) -> dict[str, tuple[str, ...]]:
    """The part of a rule that this difference uses."""
    used = {
        part: tuple(
            name
            for name in getattr(accept, part)
            if any(_names(part, name, word) for word in getattr(difference, part))
        )
        for part in WAIVABLE
    }
    return {part: names for part, names in used.items() if names}


def _beyond_covering(difference: Difference) -> Difference:
    """A shape with a class is covered by that class, whose absence counts by itself."""
    unclassified = (shape for shape in difference.shapes_missing if not signatures_of([shape]))
    return replace(
        difference,
        detections_extra=Words(),
        warnings_extra=Words(),
        shapes_missing=Words(unclassified),
    )


def _beyond_rule(blocking: Difference, accept: Accept) -> Difference:
    # Only a detection that is really gone takes its messages with it.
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
    # A subject that decides otherwise, as the rule allows, also writes otherwise.
    return (
        left if left == blocking else replace(left, outputs_missing=Words(), outputs_extra=Words())
    )


def _names(part: str, name: str, word: str) -> bool:
    """Older rules files cut a detection off before the word "detected"."""
    return _announces(word, name) if part == "detections_missing" else word == name


def _announces(message: str, detection: str) -> bool:
    return message == detection or message.startswith(f"{detection} detected")
