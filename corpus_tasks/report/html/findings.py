"""The findings of the whole corpus, numbered so that each sample can refer to its own."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from corpus_tasks.model.coverage import Coverage
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.audit import findings_of
from corpus_tasks.report.html.text_filter import TextFilter

# The headings are keyed by a finding's prefix, and are shown in this order.
_KINDS = {
    "state": "States",
    "failed": "Failed operations",
    "detection": "Detections",
    "class": "Error classes",
    "error": "Error shapes",
    "warning": "Warning shapes",
}
_DISTINCTIVE = {_KINDS[kind] for kind in ("failed", "detection", "class")}
_GIST_LENGTH = 8


@dataclass(frozen=True, slots=True)
class FindingRow:
    """One finding, with the number of samples that have it."""

    kind: str
    text: str
    samples: int


@dataclass(frozen=True, slots=True)
class Gap:
    """A finding that no sample has."""

    text: str
    fixture: str  # one that holds it, if any does


class FindingIndex:
    """The numbered list of all findings in the corpus, by kind and then the commonest first."""

    def __init__(self, observations: Iterable[Observation], text_filter: TextFilter) -> None:
        counts = Counter(finding for seen in observations for finding in _held(seen))
        kinds = list(_KINDS)
        ordered = sorted(counts, key=lambda each: (kinds.index(_kind(each)), -counts[each], each))
        self._numbers = {finding: number for number, finding in enumerate(ordered)}
        self.findings = [
            FindingRow(_KINDS[_kind(each)], _text(each, text_filter), counts[each])
            for each in ordered
        ]

    def numbers_of(self, seen: Observation) -> list[int]:
        return sorted(self._numbers[finding] for finding in _held(seen))

    def gist(self, numbers: Iterable[int]) -> str:
        """Return a few words on what is special about a sample, or else its states."""
        findings = [self.findings[number] for number in numbers]
        distinctive = [each.text for each in findings if each.kind in _DISTINCTIVE]
        states = [each.text for each in findings if each.kind == _KINDS["state"]]
        return " · ".join((distinctive or states)[:_GIST_LENGTH])


def gaps_of(coverage: Coverage | None, text_filter: TextFilter) -> list[Gap]:
    return [
        Gap(_text(rare.finding, text_filter), text_filter.remark(min(rare.fixtures, default="")))
        for rare in (coverage.rare if coverage else ())
        if not rare.sample
    ]


def _held(seen: Observation) -> set[str]:
    return findings_of(seen) | {f"class: {name}" for name in seen.decode_subtypes}


def _text(finding: str, text_filter: TextFilter) -> str:
    kind, _, word = finding.partition(": ")
    return "Failed in " * (kind == "failed") + text_filter.term(word)


def _kind(finding: str) -> str:
    return finding.partition(": ")[0]
