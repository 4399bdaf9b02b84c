"""corpus.toml as a whole. The keys under [subject] depend on its kind."""

from pathlib import Path
from typing import Any

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.model.reading import Handwritten, read_toml
from corpus_tasks.model.settings import (
    CheckSettings,
    ClusterSettings,
    NotifySettings,
    PathSettings,
    ReduceSettings,
    SampleSettings,
    SnapshotSettings,
    SubjectSettings,
    SyntheticSettings,
)
from corpus_tasks.subjects.kinds import DEFAULT_KIND, kind_named, subject_class


class Settings(Handwritten):
    subject: SerializeAsAny[SubjectSettings] = Field(default_factory=dict, validate_default=True)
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
    def _read_as_its_kind(cls, given: Any, info: ValidationInfo) -> SubjectSettings:
        if not isinstance(given, dict):
            raise ValueError("it is a table: write [subject], and `kind` on a line below it")
        if "command" in given and "kind" not in given:
            raise ValueError('to run `command`, add kind = "command"')
        kind = kind_named(str(given.get("kind", DEFAULT_KIND)))
        return subject_class(kind, info.context).Settings.model_validate(given | {"kind": kind})


def read_settings(path: Path, file_cache: FileCache) -> Settings:
    """Return the settings in this file, or the defaults if there is none."""
    return read_toml(Settings, file_cache.read(path) or b"", path.name, file_cache)
