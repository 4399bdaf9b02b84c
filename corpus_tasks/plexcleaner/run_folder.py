"""Reads a run of many files on many threads, from a run folder or from its two main files."""

import contextlib
import json
import os.path
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from glob import escape
from pathlib import Path

from corpus_tasks.engine.raw import lines_of
from corpus_tasks.errors import BadFile, Incomplete
from corpus_tasks.model.layout import CATALOG, Layout
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.runs import BUILD_INFO_NAME
from corpus_tasks.plexcleaner.observing import observation_of
from corpus_tasks.plexcleaner.results import PascalCased, Results, read_model
from corpus_tasks.plexcleaner.run_log import RunLog

LOG_NAME = "PlexCleaner_process.log"
RESULTS_NAME = "Results_process.json"


class BuildInfo(PascalCased):
    """What a run folder records about its build, its mode and its collection."""

    channel: str = ""
    version: str = ""
    image: str = ""
    image_id: str = ""
    repo_digest: str = ""
    image_created: str = ""
    run_timestamp: datetime | None = None
    mode: str = ""  # quick or full
    corpus: str = ""  # full or reduced


@dataclass(frozen=True, slots=True)
class RecordedRun:
    """A finished run of many files. Its mappings are keyed by path within the media folder."""

    observations: Mapping[str, Observation]
    seconds: Mapping[str, float]
    incomplete: Mapping[str, str]  # why a file that was started has no observation
    application: str
    tools: Mapping[str, str]
    build_info: BuildInfo | None = None


def read_run(folder: Path) -> RecordedRun:
    run = read_log_and_results(folder / LOG_NAME, folder / RESULTS_NAME)
    if (build_info := folder / BUILD_INFO_NAME).exists():
        return replace(run, build_info=read_model(BuildInfo, build_info))
    return run


def read_log_and_results(log_file: Path, results_file: Path) -> RecordedRun:
    results = read_model(Results, results_file)
    outcomes = results.by_logged_path()
    log = _read_log(log_file)
    if not log.files or outcomes.keys() - log.files.keys():
        missing = min(outcomes.keys() - log.files.keys(), default="any file")
        raise BadFile(
            f"{log_file} does not tell of {missing}. Use the whole log of the run that wrote "
            f"{results_file.name}, at the level Information or Debug."
        )
    root = _media_folder(log)
    observations, seconds, incomplete = {}, {}, {}
    for path, file in sorted(log.files.items()):
        result = outcomes.get(path)
        name = (result.original_file_name if result else path).removeprefix(root)
        try:
            observations[name] = observation_of(path, file, result)
            seconds[name] = file.seconds or 0.0
        except Incomplete as reason:
            incomplete[name] = str(reason)
    return RecordedRun(observations, seconds, incomplete, results.application, results.tools)


def _read_log(log_file: Path) -> RunLog:
    try:
        return RunLog(_lines(log_file))
    except OSError as error:
        raise BadFile(f"cannot read {log_file}: {error.strerror}. Restore it.") from error


def _lines(log_file: Path) -> Iterator[str]:
    # At 1 GB, PlexCleaner goes on in NAME_001.log.
    later_parts = log_file.parent.glob(f"{escape(log_file.stem)}_[0-9][0-9][0-9]{log_file.suffix}")
    for part in (log_file, *sorted(later_parts)):
        yield from lines_of(part)


def _media_folder(log: RunLog) -> str:
    """Return the run's media folder, with a closing slash.

    It comes from the command line, unless that gave a relative path or several paths.
    """
    named = log.media_folder.rstrip("/") + "/"
    if log.media_folder and all(path.startswith(named) for path in log.files):
        return named
    return os.path.commonpath([Path("/", path).parent for path in log.files]).rstrip("/") + "/"


def has_scripts_catalog(layout: Layout) -> bool:
    """Return whether full/ holds a catalog that PlexCleaner's own scripts wrote."""
    with contextlib.suppress(OSError, ValueError, AttributeError, RecursionError):
        catalog = json.loads((layout.full / CATALOG).read_bytes())
        return "source_run" in catalog or catalog.get("application", "").startswith("PlexCleaner")
    return False
