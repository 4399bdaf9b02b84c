"""What the decode saw in the frames of the first video track."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from corpus_tasks.media.scan.spans import Spans
from corpus_tasks.media.scan.steps import CLOCKS, FIELD_ORDER, Mark
from corpus_tasks.model.windows import Window

# The metadata filter prints this line, and then one with a key and its value.
STAMP = re.compile(r"frame:\d+ +pts:(?P<pts>-?\d{1,20}|NOPTS) +pts_time:\S+$")

_FIELD_ORDERS = ("tff", "bff")
# idet takes one progressive frame in ten for combed, but not this many in a row.
_SOLIDLY_COMBED = 12
_MAX_GAP = 0.5


@dataclass(frozen=True, slots=True)
class Frames:
    marked: Mapping[Mark, tuple[Window, ...]]  # every mark is a key
    combed: tuple[Window, ...]
    mostly_combed: bool

    @classmethod
    def parse(cls, lines: Iterable[str], start: float) -> Self:
        """From the decode's stdout. `start` is the file's first timestamp."""
        marked = {str(mark): Spans(_MAX_GAP) for mark in Mark}
        combed, verdicts, previous = Spans(_MAX_GAP, _SOLIDLY_COMBED), Counter[str](), ""
        for second, key, value in _records(lines, start):
            if key in marked:
                marked[key].add(second)
            elif key == FIELD_ORDER:
                verdicts[value] += 1
                if value != previous:
                    combed.interrupt()
                if value in _FIELD_ORDERS:
                    combed.add(second)
                previous = value
        spans = combed.finish()
        majority = max(verdicts[order] for order in _FIELD_ORDERS) > verdicts["progressive"]
        return cls({mark: marked[mark].finish() for mark in Mark}, spans, majority and bool(spans))


def split_stamp(pts: str, start: float) -> tuple[float, int]:
    """The time in a printed timestamp, and the clock that printed it."""
    milliseconds, clock = divmod(int(pts), CLOCKS)
    return milliseconds / 1000 - start, clock


def _records(lines: Iterable[str], start: float) -> Iterator[tuple[float, str, str]]:
    second = 0.0
    for line in lines:
        if not (stamp := STAMP.match(line)):
            key, _, value = line.partition("=")
            yield second, key, value
        elif stamp["pts"] != "NOPTS":
            second, _ = split_stamp(stamp["pts"], start)
