"""Prints a comparison, with decisions first and wording summed up, or writes it as JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from corpus_tasks.messages import counted
from corpus_tasks.model.comparison import Change, Comparison, Group
from corpus_tasks.report.terminal import Table, Terminal

_NAMES_SHOWN = 10
_MESSAGES_SHOWN = 12


def show_comparison(terminal: Terminal, comparison: Comparison, *, whole: bool = False) -> None:
    """Print a comparison. With `whole`, no list is cut short, and each file's wording is shown."""
    for warning in comparison.warnings:
        terminal.warn(f"warning: {warning}")
    for line in _groups("Decisions changed on", comparison.decisions, whole):
        terminal.say(line)
    if (counts := _counts(comparison)).rows:
        terminal.say()
        terminal.table(counts)
    reworded = _groups("Wording changed on", comparison.wording, whole)
    title = "Findings differ between the old file and the one that replaces it, on"
    replacements = _groups(title, comparison.replacements, whole)
    wording = reworded if whole else _messages(comparison)
    for line in (*wording, *_others(comparison, whole), *replacements):
        terminal.say(line)


def show_leaving(terminal: Terminal, groups: Sequence[Group]) -> None:
    """Show what a build does differently to accepted clips that are about to be replaced."""
    title = "On the clips as they were accepted, which now leave the baseline, decisions changed on"
    for line in _groups(title, groups, whole=False):
        terminal.say(line)


def in_short(comparison: Comparison) -> str:
    decided, reworded = _files_in(comparison.decisions), _files_in(comparison.wording)
    parts = {
        "changed a decision": len(decided),
        "changed only in wording": len(reworded - decided),
        "did not finish": len({absent.file for absent in comparison.incomplete}),
        "new": len(comparison.added),
        "removed": len(comparison.removed),
        "replaced": len(comparison.replaced) - len(_files_in(comparison.replacements)),
        "replaced with other findings": len(_files_in(comparison.replacements)),
        "renamed": len(comparison.renamed),
    }
    said = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    return f"{counted(comparison.compared, 'file')} compared: {said or 'no difference'}."


def comparison_json(comparison: Comparison) -> bytes:
    """Return all of a comparison for scripts to read, with an item for each changed file."""

    def by_file(groups: Sequence[Group]) -> list[dict[str, object]]:
        changes = {name: group.change for group in groups for name in group.files}
        return [
            {
                "file": name,
                "gained": [*map(str, change.gained)],
                "lost": [*map(str, change.lost)],
                "outputs": [
                    {"output": each.file, "fact": each.fact, "change": str(each)}
                    for each in change.outputs
                ],
            }
            for name, change in sorted(changes.items())
        ]

    plain = ("before", "after", "warnings", "compared", "added", "removed", "replaced")
    document = {
        "schema": 1,
        **{name: getattr(comparison, name) for name in plain},
        "renamed": [{"from": old, "to": new} for old, new in comparison.renamed],
        "incomplete": [absent.model_dump() for absent in comparison.incomplete],
        "decisions": by_file(comparison.decisions),
        "wording": by_file(comparison.wording),
        "replacements": by_file(comparison.replacements),
        "counts": [
            {"finding": str(each.finding), "before": each.before, "after": each.after}
            for each in comparison.counts
        ],
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def _groups(title: str, groups: Sequence[Group], whole: bool) -> Iterator[str]:
    if groups:
        yield f"\n{title} {counted(len(_files_in(groups)), 'file')}:"
    for group in groups:
        yield from _names(group.files, whole)
        yield from (f"      {line}" for line in signed(group.change))


def _counts(comparison: Comparison) -> Table:
    rows = [
        (f"{count.before:,}", f"{count.after:,}", count.remark, str(count.finding))
        for count in comparison.counts
        if count.before != count.after
    ]
    return Table(("Before", "After", "", "Finding"), rows, frozenset({0, 1}))


def _messages(comparison: Comparison) -> Iterator[str]:
    """Yield a line for each changed message, with the number of files that gained or lost it."""
    files = Counter[str]()
    for group in comparison.wording:
        files.update(dict.fromkeys(signed(group.change), len(group.files)))
    if not files:
        return
    changed = counted(len(_files_in(comparison.wording)), "file")
    yield f"\nWording changed on {changed}:"
    # They are sorted by text, so that a message and its rewording stand together.
    commonest = sorted(files.most_common(_MESSAGES_SHOWN), key=lambda item: item[0][2:])
    yield from (f"  {count:4,} {line}" for line, count in commonest)
    if (more := len(files) - _MESSAGES_SHOWN) > 0:
        yield f"  and {counted(more, 'rarer message')}"


def _others(comparison: Comparison, whole: bool) -> Iterator[str]:
    unfinished = [f"{absent.file}: {absent.reason}" for absent in comparison.incomplete]
    for title, names in (
        ("Did not finish, which says nothing of the build", unfinished),
        ("New", comparison.added),
        ("Removed", comparison.removed),
        ("Renamed", [f"{old} is now {new}" for old, new in comparison.renamed]),
        ("Replaced by another file", comparison.replaced),
    ):
        if names:
            yield f"\n{title}:"
            yield from _names(names, whole)


def _names(names: Sequence[str], whole: bool) -> Iterator[str]:
    shown = names if whole or len(names) <= _NAMES_SHOWN + 1 else names[:_NAMES_SHOWN]
    yield from (f"  {name}" for name in shown)
    if more := len(names) - len(shown):
        yield f"  and {more:,} more"


def signed(change: Change) -> list[str]:
    """Return a line for each gained (+) or lost (-) finding, and each changed output (~)."""
    signs = (("+", change.gained), ("-", change.lost))
    outputs = (
        line for each in change.outputs for line in Change(outputs=(each,)).output_sentences()
    )
    return [
        *(f"{sign} {each}" for sign, found in signs for each in found),
        *(f"~ {line}" for line in outputs),
    ]


def _files_in(groups: Sequence[Group]) -> set[str]:
    return {name for group in groups for name in group.files}
