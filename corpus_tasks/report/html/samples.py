"""Makes the page's line for each sample: its outcome, its sizes, its timeline and its details."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple

from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.methods import Method
from corpus_tasks.model.traits import other_names
from corpus_tasks.model.windows import Window
from corpus_tasks.report.html.evidence import Sample
from corpus_tasks.report.html.findings import FindingIndex, FindingRow
from corpus_tasks.report.html.frames import ClipFrame
from corpus_tasks.report.html.outcomes import outcome_of, why
from corpus_tasks.report.html.prose import Prose
from corpus_tasks.report.html.text_filter import TextFilter
from corpus_tasks.report.words import clock, ratio, size, spans


@dataclass(frozen=True, slots=True)
class Mark:
    """A span on a timeline, in shares of the sample's length."""

    kind: Literal["defect", "kept"]
    start: float
    width: float
    title: str


class Fact(NamedTuple):
    """One labelled detail of a sample. Every second part of its text is code."""

    label: str
    parts: list[str]


@dataclass(frozen=True, slots=True)
class Line:
    """Everything that the page shows of one sample."""

    name: str
    outcome: str
    gist: list[str]  # in parts, as a fact is
    findings: list[int]
    facts: list[Fact]
    also_called: str  # what people type for its traits, for the search
    changed: bool
    twin: bool
    before: int
    after: int
    sizes: str
    gain: str = ""
    method: str = ""
    length: str = ""
    marks: tuple[Mark, ...] = ()
    frame: str = ""
    caption: str = ""


@dataclass(frozen=True, slots=True)
class Lines:
    """The maker of the samples' lines."""

    index: FindingIndex
    changes: Mapping[str, Sequence[str]]  # how each file differs from the baseline
    frames: Mapping[str, ClipFrame]
    text_filter: TextFilter
    prose: Prose

    def of(self, sample: Sample) -> Line:
        text_filter, clip = self.text_filter, sample.clip
        findings = self.index.numbers_of(sample.entry) if sample.entry else []
        traits = sample.entry.traits if sample.entry else ()
        reason = self._message(why(sample))
        line = Line(
            name=text_filter.name(sample.name),
            outcome=outcome_of(sample),
            gist=[self.index.gist(findings)] if clip else reason,
            findings=findings,
            facts=[fact for fact in (Fact("Why", reason), *self._facts(sample)) if any(fact.parts)],
            also_called=text_filter.remark(" ".join(chain(*map(other_names, traits)))),
            changed=sample.name in self.changes,
            twin=bool(clip and clip.twin),
            before=text_filter.size(sample.size),
            after=text_filter.size(clip.clip_bytes) if clip else 0,
            sizes=size(sample.size),
        )
        if frame := self.frames.get(sample.name):
            line = replace(line, frame=text_filter.picture(frame.jpeg), caption=frame.caption)
        return _with_clip(line, clip, sample.defects) if clip else line

    def _facts(self, sample: Sample) -> Iterator[Fact]:
        remark, clip = self.text_filter.remark, sample.clip
        defects = (f"{what}: {spans(windows)}" for what, windows in sample.defects.items())
        yield Fact("Changed", ["\n".join(self.changes.get(sample.name, ()))])
        yield Fact("Defects", ["\n".join(defects)])
        if clip:
            yield Fact("Kept", [_kept(clip)])
            yield Fact("Notes", self._message("\n".join(clip.notes)))
            # A twin is public, but which sample it stands for is not.
            yield Fact("Twin", [remark(f"twins/{clip.twin}") or "It has one."] if clip.twin else [])
            yield Fact("No twin", self._message(clip.twin_reason or ""))
            yield Fact("Subject runs", [f"{clip.subject_runs:,}"])
        if sample.entry:
            yield Fact("Tracks", [remark(_tracks(sample.entry))])
            yield Fact("Traits", [remark(" · ".join(sample.entry.traits))])

    def _message(self, text: str) -> list[str]:
        return self.prose.parts(self.text_filter.remark(text))


def singles_of(lines: Sequence[Line], index: FindingIndex) -> list[tuple[FindingRow, str]]:
    """Return each finding that rests on one sample, with the name of that sample."""
    held = ((number, line.name) for line in lines for number in line.findings)
    singles = sorted(each for each in held if index.findings[each[0]].samples == 1)
    return [(index.findings[number], name) for number, name in singles]


def _with_clip(line: Line, clip: ClipEntry, defects: Mapping[str, Sequence[Window]]) -> Line:
    line = replace(
        line,
        sizes=f"{line.sizes} → {size(clip.clip_bytes)}",
        gain=ratio(clip.source_bytes, clip.clip_bytes),
        method=clip.method if clip.decision == "reduced" else "",
    )
    marked = [(what, window) for what, windows in defects.items() for window in windows]
    # A header may understate the length, or state none.
    ends = [window.end for window in (*clip.windows, *(window for _, window in marked))]
    if clip.method is Method.BYTES or not (seconds := max([clip.source_seconds, *ends])):
        return line

    def mark(kind: Literal["defect", "kept"], what: str, window: Window) -> Mark:
        start, width = (round(max(part, 0) / seconds, 4) for part in (window.start, window.seconds))
        return Mark(kind, start, width, f"{what}: {spans([window])}")

    marks = (
        *(mark("defect", what, window) for what, window in marked),
        *(mark("kept", "kept", window) for window in clip.windows),
    )
    return replace(line, length=clock(round(seconds)).removesuffix(".0"), marks=marks)


def _kept(clip: ClipEntry) -> str:
    if clip.method is Method.VERBATIM:
        return "all of it, since it is too small to cut or a rule says so"
    if clip.method is Method.BYTES:
        return ", ".join(f"the bytes from {size(a)} to {size(b)}" for a, b in clip.windows)
    return spans(window for window in clip.windows if window.seconds)


def _tracks(entry: Entry) -> str:
    return ", ".join(
        f"{track.type} {track.format}{' interlaced' * track.interlaced}" for track in entry.tracks
    )
