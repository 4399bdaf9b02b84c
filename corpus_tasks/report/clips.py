"""The table of clips that is printed at the end of a reduction."""

from collections.abc import Iterable

from corpus_tasks.model.catalog import ClipEntry
from corpus_tasks.model.methods import Method
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import ratio, size


def clip_table(entries: Iterable[ClipEntry]) -> Table:
    rows = [
        (
            entry.file,
            size(entry.source_bytes),
            size(entry.clip_bytes),
            ratio(entry.source_bytes, entry.clip_bytes),
            entry.method,
            outcome(entry),
        )
        for entry in entries
    ]
    headings = ("Sample", "Before", "After", "Gain", "Method", "Outcome")
    return Table(headings, rows, numbers=frozenset({1, 2, 3}))


def outcome(entry: ClipEntry) -> str:
    if entry.flaky:
        return "flaky"
    return "kept whole" if entry.decision == "kept-full" else entry.gate


def is_whole(entry: ClipEntry) -> bool:
    """Return whether the clip is a copy of all of its sample, for whatever reason."""
    return entry.method in (Method.KEPT_FULL, Method.VERBATIM)
