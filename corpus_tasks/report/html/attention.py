"""The top of the page: the verdict, the main figures, and what needs attention."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import get_args

from corpus_tasks.messages import counted
from corpus_tasks.model.coverage import Coverage
from corpus_tasks.report.clips import is_whole
from corpus_tasks.report.coverage import percent
from corpus_tasks.report.html.evidence import ReportData
from corpus_tasks.report.html.groups import Item, RowGroup, Tone
from corpus_tasks.report.html.outcomes import OUTCOMES, outcome_of, why
from corpus_tasks.report.html.standing import Statement, failures, of_check, of_run
from corpus_tasks.report.html.text_filter import TextFilter
from corpus_tasks.report.words import ratio, size, times

_NO_TWIN = "until `doit twin` makes twins"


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
    kept = sum(clip.decision == "kept-full" for clip in clips)
    whole, skipped = sum(map(is_whole, clips)), len(evidence.samples) - len(active)
    reduced = (
        f"{len(clips) - whole:,} of {total} reduced" if whole else f"{total} reduced and proven"
    )
    others = {"kept whole": kept, "copied whole": whole - kept, "skipped": skipped}
    parts = [reduced, *(f"{count:,} {what}" for what, count in others.items() if count)]
    return "warn" if kept else "good", ", ".join(parts)


def figures(evidence: ReportData) -> list[Figure]:
    if not (coverage := evidence.coverage):
        return []
    clips = [sample.clip for sample in evidence.samples if sample.clip]
    before, after = sum(c.source_bytes for c in clips), sum(c.clip_bytes for c in clips)
    gains = [clip.source_bytes / clip.clip_bytes if clip.clip_bytes else 1 for clip in clips]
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
            f"median {times(median(gains))}" if clips else "",
        ),
        *([Figure("Coverage", percent(coverage.shape_coverage), shapes)] if measurable else []),
        *_public(coverage),
    ]


def _public(coverage: Coverage) -> Iterator[Figure]:
    if coverage.public_share is not None:
        public, private = len(coverage.public_findings), len(coverage.private_findings)
        held = f"twins hold {public:,} of {counted(public + private, 'finding')}"
        yield Figure("Public", percent(coverage.public_share), held if public else _NO_TWIN)


def outcome_counts(evidence: ReportData) -> list[tuple[str, int]]:
    counts = Counter(map(outcome_of, evidence.samples))
    return [(word, counts[word]) for word in OUTCOMES if counts[word]]


def attention(evidence: ReportData, text_filter: TextFilter) -> list[RowGroup]:
    """Return the groups of files that need attention, the worst first."""
    groups = [*_by_outcome(evidence, text_filter), *_others(evidence, text_filter)]
    tones = get_args(Tone)
    return sorted((group for group in groups if group.items), key=lambda g: tones.index(g.tone))


def _by_outcome(evidence: ReportData, text_filter: TextFilter) -> Iterator[RowGroup]:
    items = defaultdict(list)
    for sample in evidence.samples:
        if OUTCOMES[word := outcome_of(sample)].meaning:
            items[word].append(Item(text_filter.name(sample.name), text_filter.remark(why(sample))))
    for word, outcome in OUTCOMES.items():
        title = f"{counted(len(items[word]), 'sample')} {outcome.meaning}"
        yield RowGroup(outcome.tone, title, items[word], outcome.next_step)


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
