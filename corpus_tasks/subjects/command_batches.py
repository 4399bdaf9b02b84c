"""Splits what a command printed about many files, by the paths that its lines name."""

import re
from collections.abc import Iterator, Sequence

from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.subjects.subject import OwnPart, files_named_in

# Each file's raw output keeps the lines that name no file, as if a step of this name printed them.
UNCLAIMED = "unclaimed"


def split_by_paths(raw: RawOutput, files: Sequence[View], step: str) -> Iterator[OwnPart | None]:
    """Yield each file's lines and exit code, or None if those cannot be told.

    A file that no line names may never have been looked at.
    """
    own: dict[View, dict[str, list[str]]] = {file: {} for file in files}
    unclaimed: dict[str, list[str]] = {}
    in_doubt: set[View] = set()
    for stream in ("stdout", "stderr"):
        for line in raw.lines(f"{step}.{stream}"):
            match files_named_in(line, files):
                case []:
                    unclaimed.setdefault(f"{UNCLAIMED}.{stream}", []).append(line)
                case [file]:
                    own[file].setdefault(f"{step}.{stream}", []).append(line)
                case several:
                    in_doubt.update(several)
    for file, logs in own.items():
        told = re.compile(rf"{re.escape(str(file.file))}: exit (\d{{1,3}})")
        lines = (line for each in logs.values() for line in each)
        codes = {int(found[1]) for found in map(told.fullmatch, lines) if found}
        if not raw.exit_codes[step]:
            codes = {0}
        is_clear = logs and file not in in_doubt and len(codes) == 1
        empty = {f"{step}.{stream}": list[str]() for stream in ("stdout", "stderr")}
        yield OwnPart(empty | logs | unclaimed, {step: min(codes)}) if is_clear else None
