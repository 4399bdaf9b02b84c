"""Parses what the decode printed about the frames of the first video track."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from corpus_tasks.media.scan.combing import Combing, CombingReader
from corpus_tasks.media.scan.printing import records
from corpus_tasks.media.scan.resets import Reset, RunningClock
from corpus_tasks.media.scan.spans import MAX_GAP, Spans
from corpus_tasks.media.scan.steps import Mark
from corpus_tasks.model.windows import Window


@dataclass(frozen=True, slots=True)
class Frames:
    """The spans in which a video track's frames carry each mark, and how combed they are."""

    marked: Mapping[Mark, tuple[Window, ...]]  # every mark is a key
    combing: Combing

    @classmethod
    def parse(
        cls,
        lines: Iterable[str],
        start: float,
        judge: Callable[[CombingReader], Combing] = CombingReader.finish,
        resets: Sequence[Reset] = (),
    ) -> Self:
        """Return what the decode's stdout says. `start` is the file's first timestamp."""
        marked, combing = {str(mark): Spans(MAX_GAP) for mark in Mark}, CombingReader()
        clock = RunningClock(resets)
        for stamped in records(lines, start):
            record = stamped._replace(second=clock.time_of(stamped.second)) if resets else stamped
            if record.key in marked:
                marked[record.key].add(record.second)
            else:
                combing.add(record)
        return cls({mark: marked[mark].finish() for mark in Mark}, judge(combing))
