"""The catalogs' models. A catalog is sorted, has no clock time or absolute path, and is stable.

An entry is rendered once, when it is made, so that writing a catalog only joins text.
"""

import json
from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from corpus_tasks.errors import BadFile
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.build import Build
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.reading import Model, faults_in
from corpus_tasks.model.value import Names, Value, absent_by_default
from corpus_tasks.model.windows import Site, Window

GENERATOR = "corpus-tasks"

GateName = Literal["exact", "covering", "relaxed", "failed", "unproven"]
PASSING = ("exact", "covering", "relaxed")


class Entry(Observation):
    """What the build did to one sample or fixture."""

    file: str
    blake3: str
    size: int = Field(alias="bytes")
    imported: bool = False
    traits: Names = absent_by_default(())  # what the file is, whatever the build does to it


class ClipEntry(Observation):
    """What the build did to one clip, and how that compares with its sample."""

    file: str
    decision: Literal["reduced", "kept-full"]
    method: Method
    gate: GateName
    reason: str | None = None
    source_bytes: int
    clip_bytes: int
    windows: tuple[Window, ...] = ()
    subject_runs: int = 0
    state_match: bool
    clip_state: Names
    ground_state: Names
    missing_detections: Names = ()
    missing_signatures: Names = ()
    missing_warnings: Names = ()
    extra_detections: Names = ()
    extra_warnings: Names = ()
    source_error_shapes: Names
    clip_error_shapes: Names
    missing_error_shapes: Names
    shape_coverage: float
    accepted: dict[str, Names] = Field(default_factory=dict)  # what an `accept` rule waived
    flaky: Names = ()
    twin: str | None = absent_by_default()  # its name in twins/
    twin_reason: str | None = absent_by_default()  # why the sample has no twin
    left_out: tuple[str, ...] = absent_by_default(())  # the sample's faults and tracks
    notes: tuple[str, ...] = ()
    source_seconds: float = 0.0
    sites: tuple[Site, ...] = ()
    cut: tuple[Window, ...] = ()  # with `method`, the recipe that makes these bytes again
    clip_blake3: str
    source_blake3: str
    build: str
    rules_key: str = ""  # of the sample's rules and the reduce settings


class Absent(Value):
    """A file that has no entry, and the reason why."""

    file: str
    reason: str


EntryType = TypeVar("EntryType", Entry, ClipEntry)


class Catalog(Value, Generic[EntryType]):
    """The content of a catalog.json: what one build did to each file of a collection."""

    version: Literal[1] = Field(default=1, alias="schema")
    generator: str
    collection: Literal["full", "reduced", "synthetic"]
    application: str
    tools: dict[str, str]
    build: Build
    file_count: int
    skipped: tuple[Absent, ...] = ()  # by a rule
    unfinished: tuple[Absent, ...] = ()  # no run has ended for these yet
    files: tuple[EntryType, ...] = ()


def render(model: BaseModel) -> bytes:
    """Return a stored file's bytes. A name that is not UTF-8 becomes escapes that Python reads."""
    return _text(model.model_dump(by_alias=True)) + b"\n"


def render_entry(entry: Entry | ClipEntry) -> bytes:
    """Return the entry's text in its catalog: its own fields first, then the observed ones."""
    fields = entry.model_dump(by_alias=True)
    own = {name: value for name, value in fields.items() if name not in Observation.model_fields}
    return b"    " + _text(own | fields).replace(b"\n", b"\n    ")


def render_catalog(heading: Catalog[Entry], entries: Iterable[bytes]) -> bytes:
    """Return the catalog `heading`, with these rendered entries as its files."""
    opening = render(heading).removesuffix(b"]\n}\n")
    # The parts are joined only once, since a large catalog has megabytes.
    separated = [part for entry in entries for part in (b",\n", entry)][1:]
    return b"".join((opening, b"\n", *separated, b"\n  ]\n}\n"))


def parse(model: type[Model], content: bytes, shown: str) -> Model:
    """Read back a file that this program wrote."""
    try:
        return model.model_validate(json.loads(content))
    except (ValueError, RecursionError) as error:
        cause = faults_in(error)[0] if isinstance(error, ValidationError) else error
        words = "{file}: damaged, or not written by this corpus-tasks{why}. "
        words += "Restore it, or move it away."
        why = PrivateText(f" ({cause})", instead="")
        raise BadFile(Message(words, file=shown, why=why)) from None


def _text(value: object) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace")
