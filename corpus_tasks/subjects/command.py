"""Makes a subject of any program, read by its exit code and by patterns or one JSON object."""

import json
import re
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import BadFile, Incomplete
from corpus_tasks.model.observation import Findings, Observation
from corpus_tasks.model.reading import MAX_BYTES, Handwritten, one_of, validated
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.command_batches import UNCLAIMED, split_by_paths
from corpus_tasks.subjects.host import changed_meanwhile, command_files
from corpus_tasks.subjects.outputs import OutputRecorder
from corpus_tasks.subjects.patterns import matches
from corpus_tasks.subjects.subject import BuildParts, NoAnswer, OwnPart, Subject

FILE_WORD = "{file}"
OUT_WORD = "{out}"

_STEP = "command"
_STDOUT, _STDERR = f"{_STEP}.stdout", f"{_STEP}.stderr"
_PLACEHOLDER = re.compile(f"{re.escape(FILE_WORD)}|{re.escape(OUT_WORD)}")
# A shell or the dynamic loader prints this when the real program cannot be started.
_NOT_STARTED = re.compile(r"(command )?not found$|error while loading shared libraries")


def _compilable(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(r"between double quotes, \b is a backspace. Use single quotes.")
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Patterns = tuple[Annotated[str, AfterValidator(_compilable)], ...]


class CommandSettings(SubjectSettings):
    """The settings of a subject whose kind is `command`."""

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
    batch: bool = Field(
        default=False, description="It takes many files, and names the file in each line."
    )
    only_reads: bool = Field(default=False, description="It never writes to its file.")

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
        if self.batch and (FILE_WORD in self.command[0] or OUT_WORD in " ".join(self.command)):
            raise ValueError(
                f"with `batch`, {FILE_WORD} must be an argument, and there is no {OUT_WORD}, "
                "since no file could have one of its own. Remove `batch`."
            )
        return self


class Report(Handwritten):
    """The JSON object that a command prints with `output = "json"`."""

    result: bool | None = None
    failed_operation: str | None = None
    state: tuple[str, ...] | None = None
    detections: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()


class Command(Subject):
    """A subject that its settings describe fully, with no code of its own."""

    Settings = CommandSettings
    settings: CommandSettings

    def __init__(self, settings: CommandSettings, files: Mapping[str, bytes] | None = None) -> None:
        super().__init__(settings)
        self._files = files or {}

    @property
    def config(self) -> Mapping[str, bytes]:
        return self._files

    @property
    def only_reads(self) -> bool:
        return self.settings.only_reads

    @classmethod
    def build_parts(cls, settings: Any, image_id: str | None, file_cache: FileCache) -> BuildParts:
        first, *rest = settings.command
        words = [first, *(word for word in rest if FILE_WORD not in word)]
        files = dict(command_files(words, file_cache, on_host=not image_id, inputs=settings.inputs))
        digests = {name: file_cache.digest(path) for name, path in files.items()}

        def subject(*_: object) -> Subject:
            """Return the subject, with copies of its files if a container hides the workspace."""
            copies = {name: path.read_bytes() for name, path in files.items()} if image_id else {}
            for name, content in copies.items():
                if hash_bytes(content) != digests[name]:
                    raise changed_meanwhile(files[name])
            return Command(settings, copies)

        has_out = any(OUT_WORD in word for word in settings.command)
        return BuildParts(
            identity=(settings.command, digests),
            subject=subject,
            reading_code=("subjects/command.py", "subjects/patterns.py", "model/reading.py"),
            programs=[] if image_id else [*files.values()],
            recorder=OutputRecorder(
                settings.ignore_outputs, measures_out=True, kept=() if has_out else ("*",)
            ),
            copies_needed=1 + has_out,
            reading=(settings.detections, settings.warnings, settings.errors, settings.output),
            version="" if image_id else Path(settings.command[0]).name,
        )

    def steps(self, view: View) -> list[Step]:
        return [Step(_STEP, tuple(_filled(word, view) for word in self.settings.command))]

    def batch_steps(self, view: View, files: Sequence[View]) -> list[Step]:
        """Return the same command, with each argument that names the file once for each file."""
        words = (
            _filled(word, each)
            for word in self.settings.command
            for each in (files if FILE_WORD in word else [view])
        )
        return [Step(_STEP, tuple(words))] if self.settings.batch else []

    def split(self, raw: RawOutput, files: Sequence[View]) -> list[OwnPart | None]:
        return [*split_by_paths(raw, files, _STEP)]

    def read(self, raw: RawOutput) -> Observation:
        if raw.is_from_batch:
            self._require_nothing_unclaimed(raw)
        code = raw.exit_codes[_STEP]
        if code == 127 and (line := next(filter(_NOT_STARTED.search, raw.lines(_STDERR)), None)):
            raise Incomplete(f"the command could not start a program: {line}. Install it.")
        findings = Findings()
        if self.settings.output == "json" and not raw.crash:
            report = _report(raw)
        else:
            report = Report()
            self._match_patterns(raw, findings)
        for add, messages in (
            (findings.detect, report.detections),
            (findings.warn, report.warnings),
            (findings.error, report.errors),
        ):
            for message in messages:
                add(raw.masked(message))
        state = [raw.crash or f"exit {code}"] if report.state is None else report.state
        return findings.observation(
            result=code == 0 if report.result is None else report.result,
            failed_operation=report.failed_operation and raw.masked(report.failed_operation),
            state=[raw.masked(word) for word in state],
        )

    def _require_nothing_unclaimed(self, raw: RawOutput) -> None:
        """Raise if a line of a batch that names no file would have counted in a run alone."""
        settings, stdout = self.settings, [*raw.lines(f"{UNCLAIMED}.stdout")]
        every = [*settings.detections, *settings.warnings, *settings.errors]
        lines = [*stdout, *raw.lines(f"{UNCLAIMED}.stderr")]
        if any(matches(every, lines)) or (settings.output == "json" and "".join(stdout).strip()):
            raise Incomplete("a finding in its batch names no file.")

    def _match_patterns(self, raw: RawOutput, findings: Findings) -> None:
        kinds = (
            (self.settings.detections, findings.detect),
            (self.settings.warnings, findings.warn),
            (self.settings.errors, findings.error),
        )
        every = [pattern for patterns, _ in kinds for pattern in patterns]
        for pattern, found in matches(every, chain(raw.lines(_STDOUT), raw.lines(_STDERR))):
            for patterns, add in kinds:
                if pattern in patterns:
                    add(raw.masked(found).strip())


def _filled(word: str, view: View) -> str:
    paths = {FILE_WORD: str(view.file), OUT_WORD: str(view.out)}
    # Both are replaced in one pass, since a sample's name may hold a placeholder.
    return _PLACEHOLDER.sub(lambda at: paths[at[0]], word)


def _report(raw: RawOutput) -> Report:
    try:
        if (raw.folder / _STDOUT).stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MB")
        return validated(Report, json.loads(raw.text(_STDOUT)), "the command's output")
    except BadFile as error:
        raise NoAnswer(str(error)) from None
    except (ValueError, RecursionError) as error:
        last = "".join(deque(filter(None, raw.lines(_STDERR)), maxlen=1))
        raise NoAnswer(
            f"the command exited {raw.exit_codes[_STEP]}, and its stdout is not one JSON object "
            f"({error}). Make it print one, and all else to stderr. {raw.masked(last)[:300]}"
        ) from None
