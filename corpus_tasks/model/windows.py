"""Spans of a sample's time, in seconds from its first timestamp."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Window(NamedTuple):
    """A span of a sample's time, in seconds."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def merged(windows: Iterable[Window]) -> tuple[Window, ...]:
    """Return the windows in order, rounded to the millisecond, with those that touch joined."""
    joined: list[Window] = []
    for start, end in sorted((round(start, 3), round(end, 3)) for start, end in windows):
        if joined and start <= joined[-1].end:
            joined[-1] = Window(joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Window(start, end))
    return tuple(joined)


class Topic(StrEnum):
    """The kinds of time-bound finding that a locator knows."""

    DECODE_ERROR = "decode error"
    CAPTIONS = "captions"
    INTERLACED = "interlaced"
    TIMESTAMPS = "timestamp fault"
    BITRATE = "bitrate peak"
    CUT_OFF = "cut-off end"
    EARLY_END = "early end of the audio"
    CHANGE = "change mid-stream"
    LONG_PACKET = "overlong packet"
    TRACK_START = "first packet of a track"
    TRACK = "packets of a track"


@dataclass(frozen=True, slots=True)
class Site:
    """The place of a finding in a sample. Sites with one topic and label show the same thing."""

    topic: Topic
    window: Window
    label: str = ""
