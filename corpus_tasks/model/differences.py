"""The one definition of how what two runs did to a file differs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from math import comb
from types import MappingProxyType
from typing import NamedTuple

from corpus_tasks.model.comparison import Change, Finding, Kind
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.output_changes import output_changes
from corpus_tasks.model.outputs import shared_facts
from corpus_tasks.model.rewording import closeness
from corpus_tasks.model.shapes import shape_of, signatures_of, without_bits

UNCLASSIFIED = "Unclassified"
FAILED = Finding(Kind.RESULT, "failed")
# A finding that comes and goes raises a false alarm at most this often.
_CHANCE = 1e-4
# Pairing messages costs the product of their numbers, and so many never differ by rewording alone.
_MOST_PAIRS = 10_000
# A warning that holds the video's bitrate against another or against a limit.
_VIDEO_BITRATE = re.compile(r"(?i)^(?=.*\bvideo bit ?rate\b).*\b(exceeds|above|below|than)\b")

# The user's own classes of messages, each with the phrases that put a message into it.
Classes = Mapping[str, Sequence[str]]
NO_CLASSES: Classes = MappingProxyType({})


class Changes(NamedTuple):
    decisions: Change
    wording: Change  # the messages that were replaced by close ones, or are the encoder's doing


def findings_in(seen: Observation, classes: Classes = NO_CLASSES) -> frozenset[Finding]:
    """Return all that a run reported. What it wrote is in its outputs."""
    results = {"failed": not seen.result, "ignored": seen.ignored}
    words: dict[Kind, Iterable[str]] = {
        Kind.RESULT: [word for word, holds in results.items() if holds],
        Kind.FAILED_OPERATION: [seen.failed_operation] if seen.failed_operation else [],
        Kind.STATE: seen.state,
        Kind.DETECTION: seen.detections,
        # From the shapes, so that both sides are classed alike, whichever version stored them.
        Kind.CLASS: _classes_of(seen, classes),
        Kind.WARNING: map(without_bits, seen.warnings),
        Kind.ERROR: map(without_bits, seen.error_shapes),
    }
    return frozenset(Finding(kind, word) for kind, held in words.items() for word in held)


def difference(
    before: Observation,
    after: Observation,
    classes: Classes = NO_CLASSES,
    *,
    same_input: bool = True,
) -> Change:
    """Return all in which `after` departs from `before`. Outputs count only if both are known.

    The outputs of other bytes, such as a clip's and its sample's, differ in length and content by
    nature. So without `same_input`, only the facts that a clip shares with its sample are compared.
    """
    was, now = findings_in(before, classes), findings_in(after, classes)
    outputs = []
    if before.outputs is not None and after.outputs is not None and before.outputs != after.outputs:
        if same_input:
            outputs = output_changes(before.outputs, after.outputs)
        elif FAILED not in _unstable_in(after, classes):  # Else the sample's run may have failed.
            was |= {Finding(Kind.OUTPUT, fact) for fact in shared_facts(before.outputs)}
            now |= {Finding(Kind.OUTPUT, fact) for fact in shared_facts(after.outputs)}
    if not (before.unstable or after.unstable):
        return Change.of(now - was, was - now, outputs)
    old, new = _unstable_in(before, classes), _unstable_in(after, classes)
    if not same_input:
        # A clip's record also lists what comes and goes on its sample, whose entry is of one run.
        return Change.of(now - was - new, (was | new) - now)
    gained, lost = {*now - was}, {*(was - now) | (was & new)} - old
    for text, times in before.unstable:
        if (finding := Finding.parse(text)) not in new:
            # It was steady in `after`. That is a change only if chance cannot explain it.
            others = before.runs - times if finding in now else times
            if _is_beyond_chance(others, before.runs, after.runs):
                (gained if finding in now else lost).add(finding)
    return Change.of(gained, lost, outputs)


def _unstable_in(seen: Observation, classes: Classes) -> set[Finding]:
    """Return the findings that come and go, with the classes that only they bring."""
    if not (found := {Finding.parse(text) for text, _ in seen.unstable}):
        return found
    steady = {
        name: [word for word in getattr(seen, name) if Finding(kind, word) not in found]
        for name, kind in (("warnings", Kind.WARNING), ("error_shapes", Kind.ERROR))
    }
    lasting = _classes_of(seen.model_copy(update=steady), classes)
    return found | {Finding(Kind.CLASS, name) for name in _classes_of(seen, classes) - lasting}


def _is_beyond_chance(times: int, runs: int, later_runs: int) -> bool:
    """Return whether what happened so often in `runs` would hardly miss all the later ones."""
    return comb(runs, times) < _CHANCE * comb(runs + later_runs, times)


def changes_between(
    before: Observation,
    after: Observation,
    classes: Classes = NO_CLASSES,
    *,
    same_input: bool = True,
) -> Changes:
    """Return the difference between two builds' runs, with mere wording set apart."""
    change = difference(before, after, classes, same_input=same_input)
    lost, gained = {*change.lost}, {*change.gained}
    reworded = {finding for pair in _rewordings(lost, gained, classes) for finding in pair}
    if _encodes(before) and _encodes(after):
        reworded.update(filter(_is_about_video_bitrate, lost | gained))
    return Changes(
        Change.of(gained - reworded, lost - reworded, change.outputs),
        Change.of(gained & reworded, lost & reworded),
    )


def _encodes(seen: Observation) -> bool:
    """Return whether the subject wrote pictures of its own encoding."""
    media = (media for output in seen.outputs or () for media in output.media)
    return any(
        track.kind == "video" and track.copied == 0 for each in media for track in each.tracks
    )


def _is_about_video_bitrate(finding: Finding) -> bool:
    """Return whether it is a warning that another CRF can bring about, which is no change."""
    return finding.kind is Kind.WARNING and bool(_VIDEO_BITRATE.search(finding.word))


def _rewordings(
    lost: Set[Finding], gained: Set[Finding], classes: Classes
) -> Iterator[tuple[Finding, Finding]]:
    """Yield each lost message with the gained one that takes its place, the closest first."""
    old, new = ([each for each in side if each.kind.is_message] for side in (lost, gained))
    if len(old) * len(new) > _MOST_PAIRS:
        return
    scored = [(_score(was, now, classes), was, now) for was in old for now in new]
    paired: set[Finding] = set()
    for score, was, now in sorted(scored, reverse=True):
        if score and paired.isdisjoint((was, now)):
            paired.update((was, now))
            yield was, now


def _score(was: Finding, now: Finding, classes: Classes) -> float:
    if was.kind is not now.kind:
        return 0
    own = _own_classes([was.word], classes), _own_classes([now.word], classes)
    if any(own):
        return 1 + closeness(was.word, now.word) if own[0] == own[1] else 0
    return closeness(was.word, now.word)


def _classes_of(seen: Observation, classes: Classes) -> set[str]:
    """Return the classes of a run's messages. Errors that fit none have one too, to be counted."""
    of_errors = signatures_of(seen.error_shapes) | _own_classes(seen.error_shapes, classes)
    unclassified = {UNCLASSIFIED} if seen.error_shapes and not of_errors else set()
    return of_errors | unclassified | _own_classes(seen.warnings, classes)


def _own_classes(shapes: Iterable[str], classes: Classes) -> set[str]:
    text = "\n".join(shapes).lower()
    return {
        name
        for name, phrases in classes.items()
        if any(shape_of(phrase).lower() in text for phrase in phrases)
    }
