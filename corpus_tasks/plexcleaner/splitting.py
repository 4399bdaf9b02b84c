"""Splits the logs and results of one run on many files into what a run on each would have left.

Such a run has one thread, so a file's lines are all those from its `Before` to its `After`.
"""

import json
from collections.abc import Iterable, Sequence

from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import Incomplete
from corpus_tasks.plexcleaner.entries import entries
from corpus_tasks.plexcleaner.failures import STEP
from corpus_tasks.plexcleaner.run_folder import LOG_NAME, RESULTS_NAME
from corpus_tasks.plexcleaner.run_log import BOUNDARY
from corpus_tasks.subjects.subject import OwnPart, files_named_in

_RESULTS = f"out/{RESULTS_NAME}"


def split_run(raw: RawOutput, files: Sequence[View]) -> list[OwnPart]:
    """Return each file's part of a run that has finished. Raise if a line's file is in doubt."""
    logs = {
        name: _split_log(raw.lines(name), files) for name in (f"out/{LOG_NAME}", f"{STEP}.stdout")
    }
    report, complaints = json.loads(raw.text(_RESULTS)), [*raw.lines(f"{STEP}.stderr")]
    parts = []
    for file in files:
        results = report["Results"]["Results"]
        own = [each for each in results if files_named_in(each["OriginalFileName"], [file])]
        texts = {name: lines[file] for name, lines in logs.items()} | {
            _RESULTS: [json.dumps(report | {"Results": {"Results": own}}, indent=2)],
            f"{STEP}.stderr": complaints,
        }
        parts.append(OwnPart(texts, raw.exit_codes))
    return parts


def _split_log(lines: Iterable[str], files: Sequence[View]) -> dict[View, list[str]]:
    """Return each file's lines. One outside any file goes to those it names, or else to all."""
    own: dict[View, list[str]] = {file: [] for file in files}
    current: list[View] = []
    for line in lines:
        entry, named = next(entries([line]), None), files_named_in(line, files)
        boundary = entry and BOUNDARY.fullmatch(entry.text)
        if boundary and (boundary["edge"] == "Before") == bool(current):
            raise Incomplete("PlexCleaner's log has the lines of two files mixed.")
        if boundary and not current:
            current = named
        if current and named not in ([], current):
            raise Incomplete("a line of one file names another.")
        for file in current or named or files:
            own[file].append(line)
        if boundary and boundary["edge"] == "After":
            current = []
    return own
