"""Reads PlexCleaner's results file, which has each file's outcome and the versions used."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import AliasPath, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_pascal

from corpus_tasks.errors import BadFile
from corpus_tasks.model.value import Value


class PascalCased(Value):
    """A value whose keys are in PascalCase in JSON, as PlexCleaner writes them."""

    model_config = ConfigDict(alias_generator=to_pascal)


Model = TypeVar("Model", bound=PascalCased)


class FileResult(PascalCased):
    """One file's outcome in the results file."""

    original_file_name: str
    result: bool
    modified: bool
    state: str
    failed_operation: str | None = None

    @property
    def states(self) -> set[str]:
        return {state.strip() for state in self.state.split(",")} - {"None", ""}


class _Tool(PascalCased):
    tool: str
    version: str


class Results(PascalCased):
    """The contents of a results file."""

    application: str = Field(validation_alias=AliasPath("Versions", "Application"))
    helpers: tuple[_Tool, ...] = Field(validation_alias=AliasPath("Versions", "Tools"))
    files: tuple[FileResult, ...] = Field(validation_alias=AliasPath("Results", "Results"))

    @property
    def tools(self) -> Mapping[str, str]:
        """Each helper tool's version, by its name."""
        return {helper.tool: helper.version for helper in self.helpers}

    def by_logged_path(self) -> Mapping[str, FileResult]:
        """Return the results by path as read from a log, where every line break is a newline."""
        return {re.sub("\r\n?", "\n", file.original_file_name): file for file in self.files}


def read_model(model: type[Model], path: Path) -> Model:
    cure = "Use the files of a run that finished."
    try:
        return model.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except OSError as error:
        raise BadFile(f"cannot read {path}: {error.strerror}. {cure}") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise BadFile(f"cannot understand {path} ({cause}). {cure}") from error
