"""Makes PlexCleaner a subject, by running `process` on a folder that holds one file, or a batch."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.launcher import Launcher, Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import BadFile
from corpus_tasks.model.comparison import Side
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.reading import one_of
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.plexcleaner.failures import STEP, failure
from corpus_tasks.plexcleaner.observing import (
    DETECTIONS,
    STATES,
    observation_of,
    observation_of_crash,
)
from corpus_tasks.plexcleaner.results import Results, read_model
from corpus_tasks.plexcleaner.run_folder import LOG_NAME, RESULTS_NAME, read_run
from corpus_tasks.plexcleaner.run_log import RunLog
from corpus_tasks.plexcleaner.settings import canonical_settings, regression_settings
from corpus_tasks.plexcleaner.splitting import split_run
from corpus_tasks.subjects.host import describe_tool, find_program, require_program
from corpus_tasks.subjects.outputs import OutputRecorder
from corpus_tasks.subjects.subject import (
    ANY_RUN,
    BuildParts,
    Expectation,
    OwnPart,
    Subject,
    departures,
)

if TYPE_CHECKING:
    from synthetic import Fixture, Options, PlexCleanerFindings

DEFAULT_IMAGE = "docker.io/ptr727/plexcleaner:develop"
IMAGE_EXECUTABLE = "/PlexCleaner/Debug/PlexCleaner"
SETTINGS_NAME = "PlexCleaner.json"

_LOG = f"out/{LOG_NAME}"
_READERS = "entries failures file_log masking observing results run_log subject tool_output"
_READING_CODE = tuple(f"plexcleaner/{module}.py" for module in _READERS.split())
_HELPERS = ("ffmpeg", "ffprobe", "mkvmerge", "mkvpropedit", "mediainfo", "HandBrakeCLI")
# The .NET runtime starts with one of these when it says why it aborts.
_ABORT_PREFIXES = ("Unhandled exception", "Process terminated", "Stack overflow")
# .NET compiles a method anew after 30 calls. PlexCleaner mostly waits for its tools, so that costs
# more than it saves. The number is hexadecimal.
_RECOMPILE_LATE = (("DOTNET_TC_CallCountThreshold", "FFFF"),)


Mode = Annotated[Literal["quick", "full"], BeforeValidator(one_of("quick", "full"))]


class PlexCleanerSettings(SubjectSettings):
    """The settings of a subject whose kind is `plexcleaner`."""

    kind: Literal["plexcleaner"]
    executable: str | None = Field(
        default=None, description="The program: on the host, or in `image`."
    )
    settings: str | None = Field(default=None, description="Your PlexCleaner.json.")
    mode: Mode = Field(
        default="quick", description="In quick mode, re-encodes stop after 30 seconds."
    )
    batch: bool = Field(default=True, description="Let small files share a run.")

    @property
    def image_name(self) -> str | None:
        return self.image or (None if self.executable else DEFAULT_IMAGE)


@dataclass(frozen=True)
class PlexCleaner(Subject):
    """PlexCleaner with one settings file, in one mode."""

    Settings = PlexCleanerSettings
    states = STATES
    detections = DETECTIONS

    executable: str
    settings_json: bytes  # each run gets a copy of its own
    quick: bool = True  # re-encodes stop at 30 s; scans stay whole
    batch: bool = True

    @property
    def config(self) -> Mapping[str, bytes]:
        return {SETTINGS_NAME: self.settings_json}

    def steps(self, view: View) -> Sequence[Step]:
        return [Step(STEP, self.process_argv(view), environment=_RECOMPILE_LATE)]

    def batch_steps(self, view: View, files: Sequence[View]) -> Sequence[Step]:
        return self.steps(view) if self.batch else ()

    def split(self, raw: RawOutput, files: Sequence[View]) -> Sequence[OwnPart]:
        read_results(raw)
        return split_run(raw, files)

    def process_argv(self, view: View) -> tuple[str, ...]:
        return (
            *self.argv("process", view, LOG_NAME),
            f"--resultsfile={view.out / RESULTS_NAME}",
            *(["--testsnippets"] if self.quick else []),
        )

    def argv(self, command: str, view: View, log_name: str) -> tuple[str, ...]:
        return (
            self.executable,
            command,
            f"--settingsfile={view.config / SETTINGS_NAME}",
            f"--logfile={view.out / log_name}",
            f"--mediafiles={view.media}",
            "--loglevel",
            "Debug",
        )

    def read(self, raw: RawOutput) -> Observation:
        if raw.crash:
            return _read_crash(raw, raw.crash)
        results = read_results(raw)
        log = RunLog(raw.lines(_LOG))
        if not log.recognised:
            raise failure(raw, "wrote no log that can be understood")
        path = _logged_path(log, raw.view)
        if path is None:
            raise failure(raw, "did not look at the file", log)
        return observation_of(path, log.files[path], results.by_logged_path().get(path))

    @classmethod
    def build_parts(cls, settings: Any, image_id: str | None, file_cache: FileCache) -> BuildParts:

        executable, quick = settings.executable or IMAGE_EXECUTABLE, settings.mode == "quick"
        parts: dict[str, str | None] = {"image": image_id}
        programs: list[Path] = []
        if not image_id:
            program = require_program(executable, file_cache).resolve()
            # The executable only starts .NET. The program is in the libraries beside it.
            for file in (program, *sorted(program.parent.glob("*.dll"))):
                parts[file.name] = file_cache.digest(file)
                programs.append(file)
            for name in _HELPERS:
                if helper := find_program(name, file_cache):
                    parts[name] = describe_tool(helper, file_cache).identity
                    programs.append(helper)
        own = _users_settings(settings.settings, file_cache) if settings.settings else None

        def subject(launcher: Launcher, scratch: Path) -> Subject:
            text = own or file_cache.remember(
                lambda: regression_settings(_default_settings(executable, launcher, scratch)),
                "defaults",
                parts,
            )
            return PlexCleaner(executable, text, quick, settings.batch)

        command = PlexCleaner("", b"", quick).process_argv(ANY_RUN)
        return BuildParts(
            identity=(parts, executable if image_id else "", command, own and own.decode()),
            subject=subject,
            reading_code=_READING_CODE,
            programs=programs,
            recorder=OutputRecorder(settings.ignore_outputs),
            mode=settings.mode,
            copies_needed=3,  # The file, its remux and its re-encode may exist at once.
        )

    @classmethod
    def versions_in(cls, raw: RawOutput) -> tuple[str, dict[str, str]]:
        results = read_results(raw)
        return results.application, dict(results.tools)

    @classmethod
    def expectation(
        cls, settings: Any, fixture: "Fixture", options: "Options"
    ) -> Expectation | None:
        """Return the fixture's claim. The library's hold only in the default size and setup."""
        from synthetic import FIXTURES

        is_resized = fixture.recipe.key(options) != fixture.recipe.key()
        is_other_setup = is_resized or settings.settings or settings.mode != "quick"
        if not fixture.plexcleaner or (is_other_setup and fixture is FIXTURES.get(fixture.name)):
            return None
        return partial(_departures, fixture.plexcleaner)

    @classmethod
    def faults_on_damage(cls, settings: Any, seen: Observation) -> list[str]:
        faults = [] if seen.tracks else ["no track could be read from its log"]
        # The user's own settings may turn verifying off, and then it has nothing to do or to say.
        if not (settings.settings or (seen.state and "Decode-Generic" in seen.decode_subtypes)):
            faults.append("no state, or no Decode-Generic, could be read for a damaged picture")
        return faults

    @classmethod
    def foreign_run(cls, folder: Path) -> Callable[[], Side] | None:
        return partial(_side_of, folder) if (folder / RESULTS_NAME).is_file() else None

    def settings_files(self, launcher: Launcher, scratch: Path) -> dict[str, bytes]:
        defaults = _default_settings(self.executable, launcher, scratch).encode()
        return {**self.config, "PlexCleaner.defaults.json": defaults}


@dataclass(frozen=True, slots=True)
class DefaultSettings:
    """A program that makes PlexCleaner write its default settings."""

    executable: str

    @property
    def config(self) -> Mapping[str, bytes]:
        return {}

    def steps(self, view: View) -> Sequence[Step]:
        target = f"--settingsfile={view.out / SETTINGS_NAME}"
        return [Step(STEP, (self.executable, "defaultsettings", target))]

    def read(self, raw: RawOutput) -> str:
        """Return the text of the default settings, for `regression_settings`."""
        text = raw.text(f"out/{SETTINGS_NAME}")
        if raw.exit_codes[STEP] != 0 or not text:
            raise failure(raw, "did not write its default settings")
        return text


def _default_settings(executable: str, launcher: Launcher, scratch: Path) -> str:
    program = DefaultSettings(executable)
    with run_on_copy(
        program, launcher, lambda _: None, name="none", scratch=scratch, limits=Limits(300)
    ) as raw:
        return program.read(raw)


def _users_settings(name: str, file_cache: FileCache) -> bytes:
    content = file_cache.read(file_cache.root / name)
    if content is None:
        raise BadFile(f"corpus.toml: `settings` names {name}, which is not there. Correct it.")
    text = content.decode("utf-8-sig", errors="replace")
    return file_cache.remember(
        lambda: canonical_settings(text, name), "settings", hash_bytes(content)
    )


def _departures(expected: "PlexCleanerFindings", seen: Observation) -> Iterator[str]:
    yield from departures("state", expected.state, set(seen.state))
    yield from departures("detection", expected.detections, set(seen.detections))
    failed = ({each.failed_operation or ""} - {""} for each in (expected, seen))
    yield from departures("failure of", *failed)


def _side_of(folder: Path) -> Side:
    recorded = read_run(folder)
    side = Side(folder.name, recorded.observations, incomplete=recorded.incomplete)
    info = recorded.build_info
    return replace(side, corpus=info.corpus, mode=info.mode) if info else side


def read_results(raw: RawOutput) -> Results:
    """Return the results of any `process` run, or raise if it did not finish.

    Even a run on an empty folder gives the versions of the whole build.
    """
    results_file = raw.folder / "out" / RESULTS_NAME
    if not results_file.exists():
        raise failure(raw, "wrote no results", RunLog(raw.lines(_LOG)))
    # It exits 0 even when a file fails.
    if raw.exit_codes[STEP] != 0:
        raise failure(raw, "did not finish", RunLog(raw.lines(_LOG)))
    try:
        return read_model(Results, results_file)
    except BadFile as error:
        raise failure(raw, "wrote results that cannot be understood") from error


def _read_crash(raw: RawOutput, state: str) -> Observation:
    # The console comes first: the log file is written in the background, so a crash cuts it short.
    for name in (f"{STEP}.stdout", _LOG):
        log = RunLog(raw.lines(name))
        if path := _logged_path(log, raw.view):
            for line in raw.lines(f"{STEP}.stderr"):
                if line.startswith(_ABORT_PREFIXES):
                    log.files[path].error(line)
            return observation_of_crash(log.files[path], state)
    # Such a crash would make every clip of every sample look like a match.
    raise failure(raw, "crashed before it reached the file")


def _logged_path(log: RunLog, view: View) -> str | None:
    name = re.sub("\r\n?", "\n", os.fsencode(view.name).decode(errors="replace"))
    return next((path for path in log.files if path.rpartition("/")[2] == name), None)
