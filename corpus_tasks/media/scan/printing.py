"""Makes ffmpeg's filters print facts about frames, and reads those lines back."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Lines of several filters are mixed, so each timestamp has one more digit, called its clock, that
# says which filter printed it.
CLOCKS = 10
# The metadata filter prints this line, and then one with a key and its value.
STAMP = re.compile(r"frame:(?P<frame>\d{1,20}) +pts:(?P<pts>-?\d{1,20}|NOPTS) +pts_time:\S+$")


class Record(NamedTuple):
    """One printed key and its value."""

    second: float
    stamp: int  # the timestamp without its clock, for filters that count rather than time
    clock: int
    number: int  # from 0 again when the picture changes size or format, as the filters restart
    key: str
    value: str


def stamping(clock: int, a: str = "") -> str:
    """Return the filters that stamp frames with milliseconds and a clock.

    `a` is the prefix of audio filters' names.
    """
    return f"{a}settb=1/1000,{a}settb=1/{1000 * CLOCKS},{a}setpts=PTS+{clock}"


def printing(key: str, *, pipe: int) -> str:
    """Return the filter that prints a key of each frame that has it."""
    return rf"metadata=print:{key}:direct=1:file=pipe\\:{pipe}"


def split_stamp(pts: str, start: float) -> tuple[float, int]:
    """Return the time in a printed timestamp, and the clock that printed it."""
    milliseconds, clock = divmod(int(pts), CLOCKS)
    return milliseconds / 1000 - start, clock


def records(lines: Iterable[str], start: float) -> Iterator[Record]:
    """Yield what was printed. `start` is the file's first timestamp.

    Only clock 0 tells the time. A frame without a timestamp has the time of the one before it.
    """
    second, stamp, clock, number = 0.0, 0, 0, 1
    for line in lines:
        if not (found := STAMP.match(line)):
            key, _, value = line.partition("=")
            yield Record(second, stamp, clock, number, key, value)
            continue
        number, clock = int(found["frame"]), 0
        if found["pts"] != "NOPTS":
            stamp, clock = divmod(int(found["pts"]), CLOCKS)
            second = second if clock else stamp / 1000 - start
