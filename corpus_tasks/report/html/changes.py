"""The baseline against the newest check and the newest run: decisions first, and wording last."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from corpus_tasks.model.comparison import Change, Comparison, Finding
from corpus_tasks.report.html.evidence import Standing
from corpus_tasks.report.html.groups import Group, Item
from corpus_tasks.report.html.voice import Voice
from corpus_tasks.report.words import counted

_FINDINGS_IN_A_TITLE = 4


@dataclass(frozen=True, slots=True)
class Tally:
    finding: str
    before: int
    after: int
    remark: str


@dataclass(frozen=True, slots=True)
class Changes:
    between: str
    groups: Sequence[Group]
    counts: Sequence[Tally]  # those that moved; the most striking first


def changes_of(standing: Standing, voice: Voice) -> list[Changes]:
    """Return how the newest check and the newest run depart from the baseline."""
    found = []
    if standing.check and (checked := standing.check.comparison):
        # A file that the check did not run is the business of its `baseline` line.
        found.append(_changes("The check", replace(checked, removed=()), voice))
    if run := standing.run:
        found.append(_changes(f"The run {voice.name(run.after)}", run, voice))
    return found


def _changes(what: str, comparison: Comparison, voice: Voice) -> Changes:
    baseline = voice.remark(comparison.before) or "the baseline"
    sentences = [
        f"{what} against {baseline}: {counted(comparison.compared, 'file')} compared.",
        *(
            f"Beware: {voice.remark(warning) or 'their corpus or their mode differs.'}"
            for warning in comparison.warnings
        ),
    ]
    counts = [
        Tally(_worded(count.finding, voice), count.before, count.after, count.remark)
        for count in sorted(comparison.counts, key=lambda count: not count.remark)
        if count.before != count.after
    ]
    groups = [group for group in _groups(comparison, voice) if group.items]
    return Changes(" ".join(sentences), groups, counts)


def _groups(comparison: Comparison, voice: Voice) -> Iterator[Group]:
    def named(names: Sequence[str]) -> list[Item]:
        return [Item(voice.name(name)) for name in names]

    for group in comparison.decisions:
        lines = _lines(group.change, voice)
        gist = "; ".join(lines[:_FINDINGS_IN_A_TITLE])
        rest = lines[_FINDINGS_IN_A_TITLE:]
        title = f"{counted(len(group.files), 'file')}: {gist}{'; …' if rest else ''}"
        yield Group("bad", title, named(group.files), lines=rest)
    unfinished = [
        Item(voice.name(absent.file), voice.remark(absent.reason))
        for absent in comparison.incomplete
    ]
    advice = "A run that did not end says nothing of the build."
    yield Group("warn", f"{counted(len(unfinished), 'file')} not finished", unfinished, advice)
    for what, names in (
        ("not in the baseline", comparison.added),
        ("not in the run", comparison.removed),
        ("replaced by other bytes", comparison.replaced),
        ("renamed", [new for _, new in comparison.renamed]),
    ):
        yield Group("plain", f"{counted(len(names), 'file')} {what}", named(names))
    for group in comparison.wording:
        title = f"{counted(len(group.files), 'file')} with other wording"
        yield Group("plain", title, named(group.files), lines=_lines(group.change, voice))


def _lines(change: Change, voice: Voice) -> list[str]:
    parts = (("gains", change.gained), ("loses", change.lost))
    found = (f"{verb} {_worded(each, voice)}" for verb, findings in parts for each in findings)
    return [*found, *map(voice.sentence, change.output_sentences())]


def _worded(finding: Finding, voice: Voice) -> str:
    return f"{finding.kind} “{voice.term(finding.word)}”"
