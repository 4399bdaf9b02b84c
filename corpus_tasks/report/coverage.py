"""Formats the coverage audit for the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from corpus_tasks.messages import counted
from corpus_tasks.model.coverage import Coverage, FileCoverage
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import size


def coverage_table(files: Sequence[FileCoverage]) -> Table:
    rows = [
        (
            file.file,
            str(len(file.source_error_shapes)),
            str(len(file.clip_error_shapes)),
            percent(file.shape_coverage) if file.source_error_shapes or file.error else "-",
            file.error or file.difference,
        )
        for file in files
    ]
    headings = ("Sample", "Shapes", "In clip", "Coverage", "Missing or different")
    return Table(headings, rows, numbers=frozenset({1, 2, 3}))


def percent(share: float | None) -> str:
    """Return a share as a percentage, rounded down so that only all of it reads as 100%."""
    return "unknown" if share is None else f"{int(share * 1000) / 10:g}%"


def overall(coverage: Coverage) -> str:
    if not coverage.shapes and coverage.shape_coverage is not None:
        return "No sample has an error, so there is no coverage of errors to measure."
    shapes = f"{coverage.shapes_covered:,} of {counted(coverage.shapes, 'error shape')}"
    return f"Coverage: {percent(coverage.shape_coverage)}" + (
        f" ({shapes})." if coverage.shapes else "."
    )


def public_part(coverage: Coverage) -> str:
    """Return the sentence that says how many of the findings can be published."""
    public, private = len(coverage.public_findings), len(coverage.private_findings)
    held = f"twins hold {public:,} of {counted(public + private, 'finding')}"
    return f"Public: {percent(coverage.public_share)} ({held})."


def advice(coverage: Coverage) -> Iterator[str]:
    if coverage.public_share is not None:
        yield public_part(coverage)
    gaps = [rare for rare in coverage.rare if not rare.sample]
    sections = {
        "Left out of its clip, where a later build may come upon it": [
            f"{file.file}: {what}" for file in coverage.files for what in file.left_out
        ],
        "On one sample only": [
            f"{rare.finding}  ({rare.sample}{_fixtures(rare.fixtures, '; also')})"
            for rare in coverage.rare
            if rare.sample
        ],
        "On no sample, but on a fixture": [
            f"{rare.finding}{_fixtures(rare.fixtures, '  <-')}" for rare in gaps if rare.fixtures
        ],
        "On no sample": _packed(rare.finding for rare in gaps if not rare.fixtures),
        "Byte for byte the same": [" = ".join(names) for names in coverage.identical],
        "Redundant, with no finding or trait that another sample lacks": [
            f"{each.file}  (covered by {each.covered_by})" for each in coverage.redundant
        ],
        "The cheapest clips that hold every finding, trait and anchor "
        f"({size(coverage.cheapest_subset_bytes)})": [*coverage.cheapest_subset],
        "Fixtures that could stand in, with a `substitute` rule": [
            f"{each.fixture} for {each.file}, saving {size(each.saves)}"
            for each in coverage.stand_ins
        ],
        "Names": [f"{' and '.join(each.files)} {each.fault}" for each in coverage.name_faults],
    }
    for title, lines in sections.items():
        if lines:
            yield f"\n{title}:"
            yield from (f"  {line}" for line in lines)


def _packed(findings: Iterable[str]) -> list[str]:
    """Return the findings joined several to a line, since a small corpus lacks dozens."""
    lines: list[str] = []
    for finding in findings:
        if lines and len(joined := f"{lines[-1]}; {finding}") <= 76:
            lines[-1] = joined
        else:
            lines.append(finding)
    return lines


def _fixtures(names: Sequence[str], lead: str) -> str:
    more = f" and {len(names) - 2} more" if len(names) > 2 else ""
    return f"{lead} fixture {', '.join(names[:2])}{more}" if names else ""
