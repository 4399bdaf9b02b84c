"""Words how the newest check and run differ from the baseline: decisions first, wording last."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from corpus_tasks.messages import counted
from corpus_tasks.model.comparison import Change, Comparison, Finding
from corpus_tasks.report.html.evidence import BaselineStatus, ReportData
from corpus_tasks.report.html.frames import FramePair, Frames
from corpus_tasks.report.html.groups import Item, RowGroup, SideBySide
from corpus_tasks.report.html.text_filter import TextFilter
from corpus_tasks.report.words import clock

_FINDINGS_IN_A_TITLE = 4

_Pairs = Mapping[str, Sequence[FramePair]]


@dataclass(frozen=True, slots=True)
class Tally:
    """The number of files with one finding, before and after."""

    finding: str
    before: int
    after: int
    remark: str


@dataclass(frozen=True, slots=True)
class ChangesSection:
    """One comparison with the baseline, in the words that the page shows."""

    between: str
    groups: Sequence[RowGroup]
    counts: Sequence[Tally]  # those that moved; the most striking first


def changes_of(
    standing: BaselineStatus, frames: Frames, text_filter: TextFilter
) -> list[ChangesSection]:
    """Return how the newest check and the newest run depart from the baseline."""
    found = []
    if standing.check and (checked := standing.check.comparison):
        # A file that the check did not run is reported in its `baseline` line instead.
        found.append(_changes("The check", replace(checked, removed=()), frames, text_filter))
    if run := standing.run:
        found.append(_changes(f"The run {text_filter.name(run.after)}", run, frames, text_filter))
    return found


def changes_by_sample(evidence: ReportData, text_filter: TextFilter) -> dict[str, list[str]]:
    """Return in words how each changed sample departs from the baseline."""
    standing, found = evidence.standing, dict[str, list[str]]()
    on_fixtures = any(run.corpus == "synthetic" for run in evidence.runs[:1])
    for comparison in standing.comparisons:
        # A fixture's file may be named as a sample is.
        if not (on_fixtures and comparison is standing.run):
            for group in comparison.decisions:
                lines = _lines(group.change, text_filter)
                for name in group.files:
                    found[name] = [*dict.fromkeys([*found.get(name, ()), *lines])]
    return found


def _changes(
    what: str, comparison: Comparison, frames: Frames, text_filter: TextFilter
) -> ChangesSection:
    baseline = text_filter.remark(comparison.before) or "the baseline"
    sentences = [
        f"{what} against {baseline}: {counted(comparison.compared, 'file')} compared.",
        *(
            f"Beware: {text_filter.remark(warning) or 'their corpus or their mode differs.'}"
            for warning in comparison.warnings
        ),
    ]
    counts = [
        Tally(_worded(count.finding, text_filter), count.before, count.after, count.remark)
        for count in sorted(comparison.counts, key=lambda count: not count.remark)
        if count.before != count.after
    ]
    pairs = frames.of_outputs.get(comparison.after, {})
    groups = [group for group in _groups(comparison, pairs, text_filter) if group.items]
    return ChangesSection(" ".join(sentences), groups, counts)


def _groups(comparison: Comparison, pairs: _Pairs, text_filter: TextFilter) -> Iterator[RowGroup]:
    def named(names: Sequence[str]) -> list[Item]:
        return [Item(text_filter.name(name)) for name in names]

    for group in comparison.decisions:
        lines = _lines(group.change, text_filter)
        gist = "; ".join(lines[:_FINDINGS_IN_A_TITLE])
        rest = lines[_FINDINGS_IN_A_TITLE:]
        title = f"{counted(len(group.files), 'file')}: {gist}{'; …' if rest else ''}"
        items = [
            Item(text_filter.name(name), frames=_side_by_side(pairs.get(name, ()), text_filter))
            for name in group.files
        ]
        yield RowGroup("bad", title, items, lines=rest)
    unfinished = [
        Item(text_filter.name(absent.file), text_filter.remark(absent.reason))
        for absent in comparison.incomplete
    ]
    advice = "A run that did not end says nothing of the build."
    yield RowGroup("warn", f"{counted(len(unfinished), 'file')} not finished", unfinished, advice)
    for what, names in (
        ("not in the baseline", comparison.added),
        ("not in the run", comparison.removed),
        ("replaced by other bytes", comparison.replaced),
        ("renamed", [new for _, new in comparison.renamed]),
    ):
        yield RowGroup("plain", f"{counted(len(names), 'file')} {what}", named(names))
    for group in comparison.wording:
        title = f"{counted(len(group.files), 'file')} with other wording"
        yield RowGroup("plain", title, named(group.files), lines=_lines(group.change, text_filter))


def _side_by_side(pairs: Sequence[FramePair], text_filter: TextFilter) -> list[SideBySide]:
    shown = (
        SideBySide(
            f"{text_filter.term(pair.output)} at {clock(pair.seconds)}",
            *map(text_filter.picture, (pair.before, pair.after)),
        )
        for pair in pairs
    )
    return [each for each in shown if each.before or each.after]


def _lines(change: Change, text_filter: TextFilter) -> list[str]:
    parts = (("gains", change.gained), ("loses", change.lost))
    found = (
        f"{verb} {_worded(each, text_filter)}" for verb, findings in parts for each in findings
    )
    return [*found, *map(text_filter.sentence, change.output_sentences())]


def _worded(finding: Finding, text_filter: TextFilter) -> str:
    return f"{finding.kind} “{text_filter.term(finding.word)}”"
