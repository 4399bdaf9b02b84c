"""The top of the page: the verdict, the main figures, and what needs attention."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median_low
from typing import get_args

from corpus_tasks.messages import counted
from corpus_tasks.report.coverage import percent
from corpus_tasks.report.html.evidence import ReportData
from corpus_tasks.report.html.groups import Item, RowGroup, Tone
from corpus_tasks.report.html.samples import OUTCOMES, outcome_of, why
from corpus_tasks.report.html.standing import Statement, failures, of_check, of_run
from corpus_tasks.report.html.text_filter import TextFilter
from corpus_tasks.report.words import ratio, size

# Each outcome but "exact" has its meaning here, and what to do about it.
_ADVICE = {
    "failed": ("with no proven clip", "Mend the cause. The next run redoes only what is missing."),
    "flaky": (
        "on which the subject is flaky",
        "Runs on the same bytes differ. `doit accept` records how often, and `check` repeats them.",
    ),
    "kept whole": ("kept whole", "`doit explain PATH` shows each candidate, and what it lacked."),
    "relaxed": ("whose clip needs an accept rule", "The rule allows just this difference."),
    "covering": ("whose clip differs a little", "It has every finding, but is not an exact match."),
    "skipped": ("skipped by a rule", ""),
}


@dataclass(frozen=True, slots=True)
class Headline:
    """The sentence at the top of the page, and the lesser ones under it."""

    tone: Tone
    title: str
    more: str


@dataclass(frozen=True, slots=True)
class Figure:
    """One of the main figures under the headline."""

    label: str
    value: str
    more: str


def headline(evidence: ReportData, text_filter: TextFilter) -> Headline:
    """Return the top of the page. The verdict of `check` leads, unless something else is bad."""
    (tone, title), *others = _statements(evidence, text_filter)
    more = " ".join(f"{text}." for _, text in others)
    if not evidence.samples:
        more += " Put media files into `full/`, and run `doit report` again."
    return Headline(tone, title.replace("`", ""), more.strip())


def _statements(evidence: ReportData, text_filter: TextFilter) -> list[Statement]:
    verdict = filter(None, [of_check(evidence.standing, text_filter)])
    statements = [*verdict, _of_samples(evidence), *of_run(evidence.standing)]
    if evidence.problems:
        statements.append(("bad", f"{counted(len(evidence.problems), 'problem')} came up"))
    return sorted(statements, key=lambda statement: statement[0] != "bad")


def _of_samples(evidence: ReportData) -> tuple[Tone, str]:
    active = [sample for sample in evidence.samples if not sample.skipped]
    clips = [sample.clip for sample in active if sample.clip]
    total = counted(len(active), "sample")
    if not active:
        return "plain", "Every sample is skipped" if evidence.samples else "No samples yet"
    if len(clips) < len(active):
        return "bad", f"No proven clip for {len(active) - len(clips):,} of {total}"
    if whole := sum(clip.decision == "kept-full" for clip in clips):
        return "warn", f"{len(active) - whole:,} of {total} reduced, {whole:,} kept whole"
    skipped = len(evidence.samples) - len(active)
    return "good", f"{total} reduced and proven" + (f", {skipped:,} skipped" if skipped else "")


def figures(evidence: ReportData) -> list[Figure]:
    if not (coverage := evidence.coverage):
        return []
    clips = [sample.clip for sample in evidence.samples if sample.clip]
    before, after = sum(c.source_bytes for c in clips), sum(c.clip_bytes for c in clips)
    median = median_low([clip.source_bytes / (clip.clip_bytes or 1) for clip in clips] or [1])
    total = size(sum(sample.size for sample in evidence.samples))
    shapes = f"{coverage.shapes_covered:,} of {counted(coverage.shapes, 'error shape')}"
    measurable = coverage.shapes or coverage.shape_coverage is None
    if coverage.shape_coverage is None:
        shapes = "until every sample has a clip"
    return [
        Figure("Samples", total, counted(len(evidence.samples), "file")),
        Figure("Clips", size(after), counted(len(clips), "file")),
        Figure(
            "Gain",
            ratio(before, after) if clips else "none",
            f"median {median:,.0f}x" if clips else "",
        ),
        *([Figure("Coverage", percent(coverage.shape_coverage), shapes)] if measurable else []),
    ]


def outcome_counts(evidence: ReportData) -> list[tuple[str, int]]:
    counts = Counter(outcome_of(sample).word for sample in evidence.samples)
    return [(word, counts[word]) for word in OUTCOMES if counts[word]]


def attention(evidence: ReportData, text_filter: TextFilter) -> list[RowGroup]:
    """Return the groups of files that need attention, the worst first."""
    groups = [*_by_outcome(evidence, text_filter), *_others(evidence, text_filter)]
    tones = get_args(Tone)
    return sorted((group for group in groups if group.items), key=lambda g: tones.index(g.tone))


def _by_outcome(evidence: ReportData, text_filter: TextFilter) -> Iterator[RowGroup]:
    for word, (meaning, advice) in _ADVICE.items():
        samples = (sample for sample in evidence.samples if outcome_of(sample).word == word)
        items = [
            Item(text_filter.name(sample.name), text_filter.remark(why(sample)))
            for sample in samples
        ]
        title = f"{counted(len(items), 'sample')} {meaning}"
        yield RowGroup(OUTCOMES[word].tone, title, items, advice)


def _others(evidence: ReportData, text_filter: TextFilter) -> Iterator[RowGroup]:
    yield from failures(evidence.standing, text_filter)
    problems = [
        Item(text_filter.name(name), text_filter.remark(text)) for name, text in evidence.problems
    ]
    yield RowGroup("bad", counted(len(problems), "problem"), problems)
    names = [
        Item(" and ".join(map(text_filter.name, each.files)), each.fault)
        for each in (evidence.coverage.name_faults if evidence.coverage else ())
    ]
    yield RowGroup("plain", f"{counted(len(names), 'name')} that may trip a tool", names)
    rules = [Item(text_filter.name(message)) for message in evidence.unused_rules]
    yield RowGroup("plain", f"{counted(len(rules), 'rule')} for no sample", rules)
