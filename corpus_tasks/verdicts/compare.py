"""Compares two sets of observations. Pure, and the one definition of "behaves differently"."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.comparison import Change, Comparison, Count, Finding, Group, Kind, Side
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.shapes import signatures_of

UNCLASSIFIED = "Unclassified"
_ORDER = {kind: place for place, kind in enumerate(Kind)}


def findings_in(seen: Observation) -> frozenset[Finding]:
    results = {"failed": not seen.result, "ignored": seen.ignored}
    words = {
        Kind.RESULT: [word for word, holds in results.items() if holds],
        Kind.FAILED_OPERATION: [seen.failed_operation] if seen.failed_operation else [],
        Kind.STATE: seen.state,
        Kind.DETECTION: seen.detections,
        # From the shapes, so that both sides are classed alike, whichever version stored them.
        Kind.CLASS: _classes_of(seen.error_shapes),
        Kind.WARNING: seen.warnings,
        Kind.ERROR: seen.error_shapes,
    }
    return frozenset(Finding(kind, word) for kind, held in words.items() for word in held)


def decisions_in(seen: Observation) -> frozenset[Finding]:
    return frozenset(finding for finding in findings_in(seen) if not finding.kind.is_wording)


def change_between(before: frozenset[Finding], after: frozenset[Finding]) -> Change:
    return Change(
        gained=tuple(sorted(after - before, key=_place)),
        lost=tuple(sorted(before - after, key=_place)),
    )


def compare(before: Side, after: Side) -> Comparison:
    both = before.observations.keys() & after.observations.keys()
    replaced = {name for name in both if _has_other_bytes(name, before, after)}
    decisions: defaultdict[Change, list[str]] = defaultdict(list)
    wording: defaultdict[Change, list[str]] = defaultdict(list)
    earlier, later = Counter[Finding](), Counter[Finding]()
    for name in sorted(both - replaced):
        was, now = findings_in(before.observations[name]), findings_in(after.observations[name])
        earlier.update(was)
        later.update(now)
        if was != now:
            messages = {finding for finding in was | now if finding.kind.is_wording}
            decisions[change_between(was - messages, now - messages)].append(name)
            wording[change_between(was & messages, now & messages)].append(name)
    old, new = ({*side.observations, *side.incomplete} for side in (before, after))
    return Comparison(
        before=before.label,
        after=after.label,
        warnings=tuple(_warnings(before, after)),
        compared=len(both) - len(replaced),
        decisions=_groups(decisions),
        wording=_groups(wording),
        counts=tuple(
            Count(finding, earlier[finding], later[finding])
            for finding in sorted(earlier | later, key=_place)
            if not finding.kind.is_wording
        ),
        incomplete=tuple(
            Absent(file=name, reason=f"{why} ({side.label})")
            for side in (before, after)
            for name, why in sorted(side.incomplete.items())
        ),
        added=tuple(sorted(new - old)),
        removed=tuple(sorted(old - new)),
        replaced=tuple(sorted(replaced)),
    )


def _classes_of(shapes: Sequence[str]) -> set[str]:
    """Errors where there were none are no rewording, even if no known class fits them."""
    return signatures_of(shapes) or ({UNCLASSIFIED} if shapes else set())


def _has_other_bytes(name: str, before: Side, after: Side) -> bool:
    """A clip is meant to differ from its sample, so only files of one corpus count."""
    old, new = before.digests.get(name), after.digests.get(name)
    return bool(old and new and old != new and before.corpus == after.corpus)


def _warnings(before: Side, after: Side) -> Iterator[str]:
    for what, old, new, cause in (
        ("corpus", before.corpus, after.corpus, "the files"),
        ("mode", before.mode, after.mode, "the mode"),
    ):
        if old and new and old != new:
            yield f"the {what} differs ({old}, then {new}): a change may be due to {cause}."


def _groups(files: Mapping[Change, list[str]]) -> tuple[Group, ...]:
    groups = (Group(change, tuple(names)) for change, names in files.items() if change)
    return tuple(sorted(groups, key=lambda group: (-len(group.files), group.files)))


def _place(finding: Finding) -> tuple[int, str]:
    return _ORDER[finding.kind], finding.word
