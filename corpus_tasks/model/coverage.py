"""The model of reduced/coverage.json, which says how well the clips cover their samples."""

from typing import Literal

from pydantic import Field

from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.value import Names, Value, absent_by_default


class FileCoverage(Value):
    """The error shapes of one sample, and how many of them its clip has."""

    file: str
    source_error_shapes: Names = ()
    clip_error_shapes: Names = ()
    missing_error_shapes: Names = ()
    shape_coverage: float | None = None  # None where evidence is missing
    gate: str | None = None
    difference: str = ""  # all that a covering or relaxed clip does differently
    left_out: tuple[str, ...] = absent_by_default(())  # the faults and tracks that its clip lacks
    error: str | None = None


class RareFinding(Value):
    """A state or detection that one sample holds, or none."""

    finding: str
    sample: str | None
    fixtures: Names = ()  # those that hold it


class StandIn(Value):
    """A fixture that could take the place of a sample's clip."""

    file: str
    fixture: str
    saves: int  # bytes


class Redundant(Value):
    """A sample that has no finding and no trait that another sample lacks."""

    file: str
    covered_by: str  # never redundant itself


class NameFault(Value):
    """A problem with the names of these files that may trip a tool."""

    files: tuple[str, ...]
    fault: str


class Coverage(Value):
    """The content of reduced/coverage.json."""

    version: Literal[1] = Field(default=1, alias="schema")
    shape_coverage: float | None  # None if any file lacks evidence
    shapes: int
    shapes_covered: int
    files: tuple[FileCoverage, ...]
    skipped: tuple[Absent, ...] = ()
    rare: tuple[RareFinding, ...] = ()
    cheapest_subset: tuple[str, ...] = ()
    cheapest_subset_bytes: int = 0
    stand_ins: tuple[StandIn, ...] = ()
    name_faults: tuple[NameFault, ...] = ()
    identical: tuple[Names, ...] = absent_by_default(())  # groups of samples with the same bytes
    redundant: tuple[Redundant, ...] = absent_by_default(())
    public_findings: Names = absent_by_default(())  # those of the samples that have a twin
    private_findings: Names = absent_by_default(())  # the others

    @property
    def public_share(self) -> float | None:
        """The share of the samples' findings that twins hold, or None if there is no finding."""
        total = len(self.public_findings) + len(self.private_findings)
        return len(self.public_findings) / total if total else None
