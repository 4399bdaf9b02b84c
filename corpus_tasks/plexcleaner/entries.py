"""Splits a log, from a file or the console, into entries of one or more lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_PREFIXED = re.compile(
    r"(?:\d{4}-\d\d-\d\d )?(?P<time>\d\d:\d\d:\d\d(?:\.\d+)?)(?: [+-]\d\d:\d\d)? "
    r"\[(?P<level>[A-Z]{3})\] <(?P<thread>\d+)> (?P<text>.*)"
)
_STACK_FRAME = re.compile(r"   at |\s*--- End of ")
# An entry may quote all that a tool printed. Memory must not grow with that.
_MAX_ENTRY = 1 << 20
_DAY = 24 * 60 * 60


@dataclass(frozen=True, slots=True)
class LogEntry:
    """One message of the log, with the time, level and thread from its prefix."""

    time: str
    level: str
    thread: str
    text: str  # with its further lines, without stack frames, and with quotes unescaped

    @property
    def is_error(self) -> bool:
        return self.level in ("ERR", "FTL")

    def seconds_since(self, earlier: "LogEntry") -> float:
        """Return the seconds since an earlier entry, modulo a day: the console prints no date."""
        return round((_seconds(self.time) - _seconds(earlier.time)) % _DAY, 3)


def entries(lines: Iterable[str]) -> Iterator[LogEntry]:
    first: re.Match[str] | None = None
    further: list[str] = []
    size = 0
    for line in lines:
        if prefixed := _PREFIXED.match(line):
            if first:
                yield _entry(first, further)
            first, further, size = prefixed, [], 0
        elif size < _MAX_ENTRY and not _STACK_FRAME.match(line):
            further.append(line)
            size += len(line) + 1
    if first:
        yield _entry(first, further)


def _entry(first: re.Match[str], further: list[str]) -> LogEntry:
    # The quote is the only character that the log escapes, so this cannot be ambiguous.
    text = "\n".join([first["text"], *further]).rstrip().replace('\\"', '"')
    return LogEntry(first["time"], first["level"], first["thread"], text)


def _seconds(time: str) -> float:
    hours, minutes, seconds = map(float, time.split(":"))
    return hours * 3600 + minutes * 60 + seconds
