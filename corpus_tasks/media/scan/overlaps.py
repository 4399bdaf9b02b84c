"""Merges the logs of a decode's parts, if neighbours agree where they overlap.

A part begins at a keyframe, and the part before it goes on for a few seconds more. A decoder that
starts in mid-stream complains at first, so the later part counts only once all its tracks have
settled. From then on both must give the same frames and errors. If they do not, the decoder's
state depends on something earlier in the file, and the parts prove nothing.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.idet_checks import FIELD_ORDER
from corpus_tasks.media.scan.logs import Tick, decode_log
from corpus_tasks.media.scan.printing import STAMP, split_stamp
from corpus_tasks.model.shapes import shape_of

# These are seconds after a joint. The later part has settled by the first, and the two are compared
# up to the second. The earlier ends at the third, since a decoder runs ahead of its clock.
_SETTLED, _COMPARED, OVERLAP_SECONDS = 1.0, 2.5, 3.5
# A slower video has too few frames in an overlap.
MIN_FRAME_RATE = 12


class Part(NamedTuple):
    """A step that decodes from one joint to the next. The file's own ends are None."""

    name: str
    begin: float | None  # as the file stamps it
    end: float | None


@dataclass(slots=True)
class _Overlap:
    """What one part saw after a joint. Neighbours agree if theirs are equal and complete."""

    joint: float
    frames: list[float] = field(default_factory=list)  # the video's first, once it has settled
    events: set[str | int] = field(default_factory=set)  # errors' shapes, and restarted clocks
    has_settled: bool = False
    is_over: bool = False
    _leading: float = field(default=math.inf, compare=False)  # the latest clock, as it settled

    @property
    def is_complete(self) -> bool:
        times = (self._leading, *self.frames)
        return self.is_over and max(times) < self.joint + _COMPARED

    def add(self, event: Tick | str, clocks: Collection[float]) -> None:
        """Take in an event, beside the time of each track after it."""
        if self.is_over:
            return
        if isinstance(event, str):
            self.events.update([shape_of(event)] if self.has_settled else [])
            return
        if self.has_settled and event.is_first:
            self.events.add(event.clock)
        is_compared = not event.is_audio and event.second >= self.joint + _SETTLED
        if is_compared and len(self.frames) < MIN_FRAME_RATE:
            self.frames.append(event.second)
        if not self.has_settled and min(clocks) >= self.joint + _SETTLED:
            self.has_settled, self._leading = True, max(clocks)
        self.is_over = min(clocks) >= self.joint + _COMPARED


def merge_logs(
    raw: RawOutput, parts: Sequence[Part], clocks: Collection[int], *, into: str
) -> bool:
    """Write the logs of the step `into` as one decode would, and return whether they hold."""
    overlaps: list[_Overlap] = []
    with (
        (raw.folder / f"{into}.stdout").open("w", encoding="utf-8") as stdout,
        (raw.folder / f"{into}.stderr").open("w", encoding="utf-8") as stderr,
    ):
        for part in parts:
            head, tail = (None if at is None else _Overlap(at) for at in (part.begin, part.end))
            stderr.writelines(_own_events(raw.lines(f"{part.name}.stderr"), clocks, head, tail))
            stdout.writelines(_own_records(raw.lines(f"{part.name}.stdout"), part))
            overlaps += filter(None, (head, tail))
    return overlaps[::2] == overlaps[1::2] and all(each.is_complete for each in overlaps)


def _own_events(
    lines: Iterator[str], clocks: Collection[int], head: _Overlap | None, tail: _Overlap | None
) -> Iterator[str]:
    """Yield the ticks and errors from when the head has settled until the tail has."""
    now = dict.fromkeys(clocks, -math.inf)
    for event in decode_log(lines, 0):
        if (not head or head.has_settled) and not (tail and tail.has_settled):
            yield f"{event}\n" if isinstance(event, str) else f"{event.line}\n"
        if isinstance(event, Tick):
            now[event.clock] = event.second
        for overlap in filter(None, (head, tail)):
            overlap.add(event, now.values())


def _own_records(lines: Iterator[str], part: Part) -> Iterator[str]:
    """Yield what the filters printed, from idet's verdict on the part's first own frame."""
    begin = -math.inf if part.begin is None else part.begin + _SETTLED
    end = math.inf if part.end is None else part.end + _SETTLED
    has_begun = part.begin is None
    for first, second in pairwise(lines):
        if not (stamp := STAMP.match(first)):
            continue
        if second.startswith(FIELD_ORDER) and stamp["pts"] != "NOPTS":
            at, clock = split_stamp(stamp["pts"], 0)
            if not clock and has_begun and at >= end:
                return
            has_begun = has_begun or (not clock and at >= begin)
        if has_begun:
            yield f"{first}\n{second}\n"
