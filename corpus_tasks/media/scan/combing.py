"""Finds where a video track is combed: where idet says so, and the checks do not overrule it."""

import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from corpus_tasks.media.scan.idet_checks import (
    ANY_COLOURS,
    CHECKS,
    COLUMNS,
    FIELD_ORDER,
    PROGRESSIVE,
    SOLIDLY_COMBED,
    IdetChecks,
)
from corpus_tasks.media.scan.printing import Record, printing, records
from corpus_tasks.media.scan.spans import MAX_GAP, Spans
from corpus_tasks.model.windows import Window

# These filters expect a video track whose frames are stamped with clock 0.
IDET = f"idet,{printing(FIELD_ORDER, pipe=1)}"
CHECKED_IDET = f"{IDET},{CHECKS}"
# This looks only at the checks' columns. It keeps their colour, without which idet errs far more.
NARROW_IDET = f"{ANY_COLOURS},scale={COLUMNS}:ih:flags=neighbor,{CHECKED_IDET}"

_FIELD_ORDERS = ("tff", "bff")


@dataclass(frozen=True, slots=True)
class Combing:
    """How combed a video track is."""

    spans: tuple[Window, ...]
    is_mostly_combed: bool
    frames: int
    overruled_frames: int
    is_checked: bool  # false if idet alone was asked

    @staticmethod
    def parse(lines: Iterable[str], start: float = 0.0) -> "Combing":
        """Return the combing that the filters printed. `start` is the file's first timestamp."""
        reader = CombingReader()
        for record in records(lines, start):
            reader.add(record)
        return reader.finish()


class CombingReader:
    """A collector of the records that idet and its checks print. It ignores any others."""

    def __init__(self) -> None:
        self._seconds = array("d")
        self._verdicts: list[str] = []
        self._starts = [0]  # the frames at which ffmpeg started its filters
        self._origin = 0  # the frame from which the filters count; each part has its own
        self._checks = IdetChecks()

    def add(self, record: Record) -> None:
        if record.clock:
            self._checks.add(record, self._origin)
        elif record.key == FIELD_ORDER:
            self._origin = len(self._verdicts) - record.number
            if not record.number:
                self._starts.append(self._origin)
            self._seconds.append(record.second)
            self._verdicts.append(sys.intern(record.value))

    def finish(self, is_progressive_at: Callable[[float], bool] | None = None) -> Combing:
        """Return the combing. `is_progressive_at` replaces the checks in an output without them."""
        counts, spans = Counter(self._verdicts), Spans(MAX_GAP, SOLIDLY_COMBED)
        overruled = 0
        for order, row in self._rows():
            lost = 0
            for block in _blocks(row):
                if (
                    is_progressive_at(self._seconds[block[len(block) // 2]])
                    if is_progressive_at
                    else self._is_overruled(order, block, row)
                ):
                    spans.interrupt()
                    lost += len(block)
                else:
                    for frame in block:
                        spans.add(self._seconds[frame])
            spans.interrupt()
            counts[order] -= lost
            # In a row that is combed in part, the rest is more likely faint than progressive.
            counts[PROGRESSIVE] += lost if lost == len(row) else 0
            overruled += lost
        found = spans.finish()
        majority = max(counts[order] for order in _FIELD_ORDERS) > counts[PROGRESSIVE]
        is_checked = bool(self._checks or is_progressive_at)
        return Combing(found, majority and bool(found), len(self._verdicts), overruled, is_checked)

    def _rows(self) -> Iterator[tuple[str, range]]:
        """Yield each row of consecutive frames to which idet gave one field order."""
        for start, end in zip(self._starts, [*self._starts[1:], len(self._verdicts)], strict=True):
            for verdict, group in groupby(range(start, end), key=self._verdicts.__getitem__):
                if verdict in _FIELD_ORDERS:
                    frames = [*group]
                    yield verdict, range(frames[0], frames[-1] + 1)

    def _is_overruled(self, order: str, block: range, row: range) -> bool:
        """Return whether the checks find this block of frames progressive.

        The blocks on both sides count too, since in a long film a single block may err by chance.
        """
        start, stop = block.start - SOLIDLY_COMBED, block.stop + SOLIDLY_COMBED
        around = range(max(start, row.start), min(stop, row.stop))
        votes = Counter(self._checks.is_progressive(frame, order) for frame in around)
        return votes[True] > votes[False]


def _blocks(row: range) -> Iterator[range]:
    """Yield a row's parts, each just long enough to be a span. A short row has none."""
    count = len(row) // SOLIDLY_COMBED
    for part in range(count):
        yield row[len(row) * part // count : len(row) * (part + 1) // count]
