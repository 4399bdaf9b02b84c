"""The model of a run folder's observations.json: what one build did to one collection."""

from typing import Literal

from pydantic import Field

from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import Absent, Entry
from corpus_tasks.model.value import Value

OBSERVATIONS = "observations.json"
BUILD_INFO_NAME = "buildinfo.json"


class PluginOutcome(Value):
    """The outcome of one plugin in a run."""

    name: str
    blake3: str
    failure: str | None = None  # why it did not load or run
    failed_files: tuple[str, ...] = ()  # the processed files that it reported a failure on


class Run(Value):
    """The content of observations.json."""

    version: Literal[1] = Field(default=1, alias="schema")
    build: Build
    corpus: Literal["full", "reduced", "synthetic", "twins"]
    started: str  # ISO 8601, in UTC; the newest run is the one that started last
    seconds: float
    snapshot: str | None = None
    together: bool = False
    files: tuple[Entry, ...] = ()
    incomplete: tuple[Absent, ...] = ()  # infrastructure failures, which say nothing of the build
    plugins: tuple[PluginOutcome, ...] = ()
    collection_writes: int = 0  # files of the collections that changed during the run
