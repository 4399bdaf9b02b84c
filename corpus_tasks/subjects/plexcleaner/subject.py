"""PlexCleaner as a subject: `process` on a folder that holds one file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import Step, View
from corpus_tasks.errors import BadFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.plexcleaner.failures import STEP, failure
from corpus_tasks.subjects.plexcleaner.observing import observation_of, observation_of_crash
from corpus_tasks.subjects.plexcleaner.results import Results, read_model
from corpus_tasks.subjects.plexcleaner.run_folder import LOG_NAME, RESULTS_NAME
from corpus_tasks.subjects.plexcleaner.run_log import RunLog

DEFAULT_IMAGE = "docker.io/ptr727/plexcleaner:develop"
IMAGE_EXECUTABLE = "/PlexCleaner/Debug/PlexCleaner"
SETTINGS_NAME = "PlexCleaner.json"

_LOG = f"out/{LOG_NAME}"
# How the .NET runtime announces why it aborts.
_LAST_WORDS = ("Unhandled exception", "Process terminated", "Stack overflow")


@dataclass(frozen=True, slots=True)
class PlexCleaner:
    executable: str
    settings: bytes  # each run gets a copy of its own
    quick: bool = True  # re-encodes stop at 30 s; scans stay whole

    @property
    def config(self) -> Mapping[str, bytes]:
        return {SETTINGS_NAME: self.settings}

    def steps(self, view: View) -> Sequence[Step]:
        return [Step(STEP, self.process_argv(view))]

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


def read_results(raw: RawOutput) -> Results:
    """Of any `process` run. On an empty folder too, it gives the versions of the whole build."""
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
                if line.startswith(_LAST_WORDS):
                    log.files[path].error(line)
            return observation_of_crash(log.files[path], state)
    # Such a crash would make every clip of every sample look like a match.
    raise failure(raw, "crashed before it reached the file")


def _logged_path(log: RunLog, view: View) -> str | None:
    name = re.sub("\r\n?", "\n", os.fsencode(view.name).decode(errors="replace"))
    return next((path for path in log.files if path.rpartition("/")[2] == name), None)
