"""corpus.toml. Every key is optional."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    field_validator,
    model_validator,
)

from corpus_tasks.model.layout import CATALOG, RULES
from corpus_tasks.model.reading import Handwritten, one_of

FILE_WORD = "{file}"
OUT_WORD = "{out}"

Mode = Annotated[Literal["quick", "full"], BeforeValidator(one_of("quick", "full"))]


def _compilable(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(r"between double quotes, \b is a backspace. Use single quotes.")
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Patterns = tuple[Annotated[str, AfterValidator(_compilable)], ...]


def _phrases(given: Any) -> Any:
    phrases = [given] if isinstance(given, str) else given
    if isinstance(phrases, list) and not (phrases and all(str(each).strip() for each in phrases)):
        raise ValueError('a class needs phrases that are not empty, as in ["mmco", "bad slice"]')
    return phrases


Phrases = Annotated[tuple[str, ...], BeforeValidator(_phrases)]


class _Subject(Handwritten):
    image: str | None = Field(default=None, min_length=1, description="Run in this Docker image.")
    timeout: float | None = Field(default=None, gt=0, description="Seconds for one file.")
    control: str | None = Field(
        default=None, min_length=1, description="A healthy file, to try if every sample fails."
    )


class _WritingSubject(_Subject):
    ignore_outputs: tuple[str, ...] = Field(
        default=(), description='Globs for outputs that do not count, such as "{stem}.log".'
    )


class ProbeSettings(_Subject):
    kind: Literal["probe"] = "probe"
    max_bitrate: int = Field(
        default=100_000_000, gt=0, description="Bits in one second that make a peak."
    )


class PlexCleanerSettings(_WritingSubject):
    kind: Literal["plexcleaner"]
    executable: str | None = Field(
        default=None, description="The program: on the host, or in `image`."
    )
    settings: str | None = Field(default=None, description="Your PlexCleaner.json.")
    mode: Mode = Field(
        default="quick", description="In quick mode, re-encodes stop after 30 seconds."
    )


class CommandSettings(_WritingSubject):
    kind: Literal["command"]
    command: tuple[str, ...] = Field(
        min_length=1, description="An argument list with {file}, and perhaps {out}."
    )
    inputs: tuple[str, ...] = Field(
        default=(), description="Files and folders that are part of the build."
    )
    detections: Patterns = Field(
        default=(), description="Patterns over the output; group 1 is kept."
    )
    warnings: Patterns = Field(default=(), description="The same, for warnings.")
    errors: Patterns = Field(default=(), description="The same, for errors.")
    output: Annotated[Literal["text", "json"], BeforeValidator(one_of("text", "json"))] = Field(
        default="text", description="With json, stdout is one object, and there are no patterns."
    )

    @field_validator("command", mode="before")
    @classmethod
    def _refuse_a_shell_line(cls, given: Any) -> Any:
        if isinstance(given, str):
            raise ValueError('it is a list of arguments, as in ["mytool", "--verify", "{file}"]')
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(FILE_WORD in word for word in self.command):
            raise ValueError(f'`command` never names the sample. Add "{FILE_WORD}" to it.')
        if self.output == "json" and (self.detections or self.warnings or self.errors):
            raise ValueError('patterns would be ignored with output = "json". Remove one of them.')
        return self


SubjectSettings = Annotated[
    Annotated[ProbeSettings, Tag("<probe>")]
    | Annotated[PlexCleanerSettings, Tag("<plexcleaner>")]
    | Annotated[CommandSettings, Tag("<command>")],
    Discriminator(lambda given: f"<{given['kind'] if isinstance(given, dict) else given.kind}>"),
]


class ReduceSettings(Handwritten):
    min_seconds: float = Field(default=1.0, gt=0, description="The shortest window.")
    max_runs: int = Field(
        default=40, ge=2, description="Subject runs for one sample, the replay included."
    )
    max_minutes: float = Field(default=120.0, gt=0, description="Time to search one sample.")


class SampleSettings(Handwritten):
    include: tuple[str, ...] = Field(
        default=(), description="Globs for files to take that are skipped."
    )
    exclude: tuple[str, ...] = Field(default=(), description="Globs for files to skip.")


class PathSettings(Handwritten):
    catalog: str = Field(default=f"full/{CATALOG}", description="The catalog of the samples.")
    rules: str = Field(default=f"full/{RULES}", description="The rules file.")
    scratch: str = Field(
        default=".corpus", description="The folder in which disposable copies are made."
    )


class SyntheticSettings(Handwritten):
    size: str | None = Field(default=None, description='Such as "640x360" or "4k".')
    seconds: int | None = Field(default=None, gt=0, description="The length of each fixture.")


class SnapshotSettings(Handwritten):
    dataset: str | None = Field(default=None, description="The ZFS dataset that holds full/.")
    keep: int = Field(default=5, ge=1, description="How many of the newest `gc` keeps.")


class CheckSettings(Handwritten):
    policy: Annotated[
        Literal["strict", "staging"], BeforeValidator(one_of("strict", "staging"))
    ] = Field(default="strict", description="Staging fails only on large changes in the counts.")
    show_names: bool = Field(default=False, description="Print private names even when CI is set.")
    classes: dict[str, Phrases] = Field(
        default_factory=dict, description="Your own classes of messages, each with its phrases."
    )


class NotifySettings(Handwritten):
    url: str | None = Field(
        default=None, pattern="^https?://", description="Where to post the notice."
    )
    format: Annotated[Literal["ntfy", "json"], BeforeValidator(one_of("ntfy", "json"))] = Field(
        default="ntfy", description="Plain text with ntfy's headers, or JSON for a webhook."
    )
    after_seconds: float = Field(default=300, ge=0, description="Shorter runs send no notice.")


class ClusterSettings(Handwritten):
    scheduler: str | None = Field(default=None, description="A Dask scheduler's address.")


class Settings(Handwritten):
    subject: SubjectSettings = Field(default_factory=ProbeSettings)
    reduce: ReduceSettings = Field(default_factory=ReduceSettings)
    samples: SampleSettings = Field(default_factory=SampleSettings)
    paths: PathSettings = Field(default_factory=PathSettings)
    synthetic: SyntheticSettings = Field(default_factory=SyntheticSettings)
    snapshots: SnapshotSettings = Field(default_factory=SnapshotSettings)
    check: CheckSettings = Field(default_factory=CheckSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    cluster: ClusterSettings = Field(default_factory=ClusterSettings)

    @field_validator("subject", mode="before")
    @classmethod
    def _name_the_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("it is a table: write [subject], and `kind` on a line below it")
        if "command" in given and "kind" not in given:
            raise ValueError('to run `command`, add kind = "command"')
        kind = str(given.get("kind", "probe"))
        return given | {"kind": one_of("probe", "plexcleaner", "command")(kind)}
