"""Assigns a log's entries to files. Each file stays on one thread from `Before` to `After`."""

import re
from collections import deque
from collections.abc import Iterable

from corpus_tasks.plexcleaner.entries import LogEntry, entries
from corpus_tasks.plexcleaner.file_log import FileLog

# The quoted name is the task's: ProcessFiles, or a plugin's.
_START = re.compile(r'Starting "[^"]*", processing ')
BOUNDARY = re.compile(
    r'"[^"]*" \([\d.,]+ ?%\) (?:Elapsed : \S+ : )?(?P<edge>Before|After) : "(?P<path>.*)"',
    re.DOTALL,
)
_MEDIA_FOLDER = re.compile(
    r'Commandline : ".*?(?:"--mediafiles=(.*?)"|--mediafiles[= ](?:"(.*?)"|([^\s"]+)))'
)
_QUOTED_ERRORS = 3


class RunLog:
    """The last run in a log. PlexCleaner appends to a log unless it is told to clear it."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.files: dict[str, FileLog] = {}
        self.media_folder = ""
        self.recognised = False
        self.last_errors: deque[str] = deque(maxlen=_QUOTED_ERRORS)
        self._open: dict[str, tuple[LogEntry, FileLog]] = {}
        for entry in entries(lines):
            self._add(entry)

    def _add(self, entry: LogEntry) -> None:
        self.recognised = True
        if entry.is_error:
            self.last_errors.append(entry.text)
        if boundary := BOUNDARY.fullmatch(entry.text):
            self._start_or_finish(entry, boundary["edge"], boundary["path"])
        elif _START.match(entry.text):
            self.files, self._open = {}, {}
        elif folder := _MEDIA_FOLDER.match(entry.text):
            self.media_folder = folder[1] or folder[2] or folder[3] or ""
        elif entry.thread in self._open:
            self._open[entry.thread][1].add(entry)

    def _start_or_finish(self, entry: LogEntry, edge: str, path: str) -> None:
        if edge == "Before":
            self.files[path] = FileLog(path)
            self._open[entry.thread] = (entry, self.files[path])
        elif entry.thread in self._open:
            before, file = self._open.pop(entry.thread)
            file.seconds = entry.seconds_since(before)
