"""Makes the page's line for each sample: its outcome, its sizes, and its timeline."""

from dataclasses import dataclass, replace
from typing import Literal

from corpus_tasks.model.catalog import ClipEntry
from corpus_tasks.model.windows import Window, merged
from corpus_tasks.report.clips import outcome
from corpus_tasks.report.html.evidence import Sample
from corpus_tasks.report.html.findings import FindingIndex
from corpus_tasks.report.html.groups import Tone
from corpus_tasks.report.html.text_filter import TextFilter
from corpus_tasks.report.words import clock, ratio, size, spans


@dataclass(frozen=True, slots=True)
class SampleOutcome:
    """The way in which a sample's reduction ended, with its tone and its place in the order."""

    word: str
    tone: Tone
    rank: int  # the lowest needs attention most


_TONES: dict[str, Tone] = {
    "failed": "bad",
    "flaky": "warn",
    "kept whole": "warn",
    "relaxed": "warn",
    "covering": "warn",
    "skipped": "plain",
    "exact": "good",
}
OUTCOMES = {
    word: SampleOutcome(word, tone, rank) for rank, (word, tone) in enumerate(_TONES.items())
}


@dataclass(frozen=True, slots=True)
class Mark:
    """A span on a timeline, in shares of the sample's length."""

    kind: Literal["defect", "kept"]
    start: float
    width: float
    title: str


@dataclass(frozen=True, slots=True)
class Fact:
    """One labelled detail of a sample."""

    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Line:
    """Everything that the page shows of one sample."""

    name: str
    outcome: SampleOutcome
    gist: str
    findings: list[int]
    facts: list[Fact]
    before: int
    after: int
    sizes: str
    gain: str = ""
    method: str = ""
    length: str = ""
    marks: tuple[Mark, ...] = ()


def outcome_of(sample: Sample) -> SampleOutcome:
    if sample.clip:
        return OUTCOMES[outcome(sample.clip)]
    return OUTCOMES["skipped" if sample.skipped else "failed"]


def why(sample: Sample) -> str:
    """Return the reason why the sample's outcome is not exact, or ""."""
    if not (clip := sample.clip):
        return sample.skipped or sample.trouble
    return clip.reason or sample.difference or "; ".join(clip.flaky)


def line_of(sample: Sample, index: FindingIndex, text_filter: TextFilter) -> Line:
    findings = index.numbers_of(sample.entry) if sample.entry else []
    reason = text_filter.remark(why(sample))
    line = Line(
        name=text_filter.name(sample.name),
        outcome=outcome_of(sample),
        gist=index.gist(findings) if sample.clip else reason,
        findings=findings,
        facts=[fact for fact in (Fact("Why", reason), *_facts(sample, text_filter)) if fact.text],
        before=text_filter.size(sample.size),
        after=text_filter.size(sample.clip.clip_bytes) if sample.clip else 0,
        sizes=size(sample.size),
    )
    return _with_clip(line, sample.clip) if sample.clip else line


def _with_clip(line: Line, clip: ClipEntry) -> Line:
    defects = [(topic, window) for topic, windows in _defects(clip).items() for window in windows]
    # A header may understate the length, or state none.
    ends = [window.end for window in (*clip.windows, *(site.window for site in clip.sites))]
    seconds = max([clip.source_seconds, *ends])

    def mark(kind: Literal["defect", "kept"], what: str, window: Window) -> Mark:
        start, width = (round(max(part, 0) / seconds, 4) for part in (window.start, window.seconds))
        return Mark(kind, start, width, f"{what}: {spans([window])}")

    line = replace(
        line,
        sizes=f"{line.sizes} → {size(clip.clip_bytes)}",
        gain=ratio(clip.source_bytes, clip.clip_bytes),
        method=clip.method if clip.decision == "reduced" else "",
    )
    if not seconds:
        return line
    marks = (
        *(mark("defect", topic, window) for topic, window in defects),
        *(mark("kept", "kept", window) for window in clip.windows),
    )
    return replace(line, length=clock(round(seconds)).removesuffix(".0"), marks=marks)


def _defects(clip: ClipEntry) -> dict[str, tuple[Window, ...]]:
    return {
        topic: merged(site.window for site in clip.sites if site.topic == topic)
        for topic in dict.fromkeys(site.topic for site in clip.sites)
    }


def _facts(sample: Sample, text_filter: TextFilter) -> list[Fact]:
    tracks = sample.entry.tracks if sample.entry else ()
    facts = [Fact("Tracks", text_filter.remark(", ".join(f"{t.type} {t.format}" for t in tracks)))]
    if not (clip := sample.clip):
        return facts
    defects = (f"{topic}: {spans(windows)}" for topic, windows in _defects(clip).items())
    return [
        Fact("Notes", text_filter.remark("\n".join(clip.notes))),
        Fact("Defects", "\n".join(defects)),
        Fact("Kept", spans(window for window in clip.windows if window.seconds)),
        Fact("Subject runs", f"{clip.subject_runs:,}"),
        *facts,
    ]
