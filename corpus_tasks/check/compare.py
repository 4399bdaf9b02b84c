"""Compares two sets of observations, file by file. It reads and runs nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.comparison import Change, Comparison, Count, Finding, Group, Side, in_order
from corpus_tasks.model.differences import NO_CLASSES, Classes, changes_between, findings_in
from corpus_tasks.model.renames import Contents, known_by, renames

_Item = TypeVar("_Item")
_Files = defaultdict[Change, list[str]]


def compare(before: Side, after: Side, classes: Classes = NO_CLASSES) -> Comparison:
    """Return how `after` departs from `before`. A file that was renamed is compared with itself."""
    moves = renames(_contents(before), _contents(after))
    before = _renamed(before, moves)
    both = before.observations.keys() & after.observations.keys()
    replaced = {name for name in both if _has_other_bytes(name, before, after)}
    # A clip is meant to differ from its sample.
    same_corpus = before.corpus == after.corpus or not (before.corpus and after.corpus)
    decisions, wording, replacements = _Files(list), _Files(list), _Files(list)
    earlier, later = Counter[Finding](), Counter[Finding]()
    outputs = {}
    for name in sorted(both):
        was, now = before.observations[name], after.observations[name]
        same_input = same_corpus and name not in replaced
        changes = changes_between(was, now, classes, same_input=same_input)
        if name in replaced:
            replacements[changes.decisions].append(name)
            continue
        decisions[changes.decisions].append(name)
        if changes.decisions.outputs:
            outputs[name] = was.outputs or (), now.outputs or ()
        wording[changes.wording].append(name)
        earlier.update(findings_in(was, classes))
        later.update(findings_in(now, classes))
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
            for finding in in_order(earlier | later)
            if not finding.kind.is_message
        ),
        incomplete=tuple(
            Absent(file=name, reason=f"{why} ({side.label})")
            for side in (before, after)
            for name, why in sorted(side.incomplete.items())
        ),
        added=() if before.is_part else tuple(sorted(new - old)),
        removed=() if after.is_part else tuple(sorted(old - new)),
        replaced=tuple(sorted(replaced)),
        replacements=_groups(replacements),
        renamed=tuple(moves.items()),
        outputs=outputs,
    )


def _contents(side: Side) -> Contents:
    return {
        name: known_by(side.digests.get(name), side.sources.get(name))
        for name in (*side.observations, *side.incomplete)
    }


def _renamed(side: Side, moves: Mapping[str, str]) -> Side:
    def moved(by_name: Mapping[str, _Item]) -> dict[str, _Item]:
        return {moves.get(name, name): item for name, item in by_name.items()}

    return replace(
        side,
        observations=moved(side.observations),
        digests=moved(side.digests),
        sources=moved(side.sources),
    )


def _has_other_bytes(name: str, before: Side, after: Side) -> bool:
    """Return whether a name stands for other bytes. Only files of one corpus can be the same."""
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
