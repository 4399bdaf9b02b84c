"""The model of what `doit scan` found in a media library. Paths are relative to the library."""

from typing import Literal

from pydantic import Field

from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.value import Names, Value, absent_by_default


class NewFile(Value):
    """A file that the corpus would gain by."""

    file: str
    size: int = Field(alias="bytes")
    brings: Names  # findings and traits that no sample has, each with its kind in front
    was_run: bool  # if not, it may bring findings too
    added_as: str | None = absent_by_default()  # its name in full/


class LibraryScan(Value):
    """The content of the file that `scan --json` writes."""

    version: Literal[1] = Field(default=1, alias="schema")
    library: str
    files: int  # whose headers could be read
    groups: int  # of files with the same traits
    headers_read: int  # by this call; the others were known
    subject_runs: int  # by this call
    observed: int  # files that the reference build has run on, in any call
    decoded: int  # in any call
    headers_only: int  # files that could hide something, since they were neither run nor decoded
    new: tuple[NewFile, ...]
    damaged: tuple[Absent, ...]
    over_budget: tuple[str, ...]  # promising, but not run
    left_out: tuple[Absent, ...]
