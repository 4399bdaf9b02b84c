"""Parses the two scans' logs into messages and ticks."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from corpus_tasks.media.scan.printing import CLOCKS, STAMP, split_stamp
from corpus_tasks.media.scan.steps import AUDIO_CLOCKS, TICK

_LEVELLED = re.compile(r"(?P<context>(?:\[[^\]]+ @ \w+\] )*)\[(?P<level>[a-z]+)\] (?P<text>.*)")
_ERROR_LEVELS = {"panic", "fatal", "error"}
_TICK_KEY = f"{TICK}=1"
_MAX_MESSAGE = 4096


class Message(NamedTuple):
    """One line that the packet scan logged."""

    text: str  # as ffmpeg prints it by default
    is_error: bool


class Tick(NamedTuple):
    """A log line which says that a frame has left the decoder."""

    second: float
    clock: int
    is_first: bool = False  # ffmpeg starts its filters again when the frames change their form

    @property
    def is_audio(self) -> bool:
        return self.clock in AUDIO_CLOCKS

    @property
    def line(self) -> str:
        """A line of the log that is read as this tick."""
        pts = round(self.second * 1000) * CLOCKS + self.clock
        return f"frame:{int(not self.is_first)} pts:{pts} pts_time:{self.second}"


def packet_log(lines: Iterable[str]) -> Iterator[Message]:
    for line in lines:
        if found := _LEVELLED.match(line):
            yield Message(found["context"] + found["text"], found["level"] in _ERROR_LEVELS)


def decode_log(lines: Iterable[str], start: float) -> Iterator[Tick | str]:
    """Yield the decode's ticks and errors in order. `start` is the file's first timestamp.

    ffmpeg writes a message's source and its text separately, so a tick may fall between them.
    """
    begun = ""
    for line in lines:
        if line.endswith(_TICK_KEY):
            begun += line.removesuffix(_TICK_KEY)
        elif stamp := STAMP.search(line):
            begun += line[: stamp.start()]
            if stamp["pts"] != "NOPTS":
                yield Tick(*split_stamp(stamp["pts"], start), stamp["frame"] == "0")
        elif message := (begun + line).strip():
            yield message
            begun = ""
        begun = begun[:_MAX_MESSAGE]
    if message := begun.strip():
        yield message
