"""Parses the packet scan's table: a file's streams, and its packets in their stored order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import Incomplete
from corpus_tasks.media.scan.resets import Reset, RunningClock
from corpus_tasks.media.scan.steps import PACKETS

_TABLE = f"{PACKETS}.stdout"
_UNKNOWN = "N/A"
_DECODER_NAMES = {"dts": "dca"}


class Kind(StrEnum):
    """A kind of stream that is decoded."""

    VIDEO = "video"
    AUDIO = "audio"


@dataclass(frozen=True, slots=True)
class Stream:
    """One stream of a file, as the packet scan lists it."""

    index: int
    codec: str
    kind: str  # a `Kind`, "subtitle" or "data"
    time_base: float

    @property
    def label(self) -> str:
        return f"{self.index}/{self.kind}"

    @property
    def decoder(self) -> str:
        """A part of the name of the stream's decoder, as "mp3" is of "mp3float"."""
        return _DECODER_NAMES.get(self.codec, self.codec)


class Packet(NamedTuple):
    """One packet. Its times are seconds from the file's first timestamp, derived if missing."""

    stream: int
    shown: float
    decoded: float
    seconds: float  # 0 if unknown, or less than the time base
    size: int
    position: int | None
    has_pts: bool
    has_dts: bool
    is_key: bool
    has_side_data: bool = False


@dataclass(frozen=True, slots=True)
class PacketTable:
    """A file's streams and packets. `container` is empty if the file could not be opened."""

    raw: RawOutput
    streams: Mapping[int, Stream]  # by index, without attachments and cover art
    container: str
    start: float
    size: int
    libavformat: tuple[int, int]  # the version that made the scan
    resets: tuple[Reset, ...] = ()  # the packets' times run on across these

    @classmethod
    def read(cls, raw: RawOutput) -> Self:
        streams, container, start, size, version = {}, "", 0.0, 0, (0, 0)
        for line in raw.lines(_TABLE):
            if line.startswith("packet,"):
                continue
            try:
                match line.split(","):
                    case ["library_version", "libavformat", major, minor]:
                        version = int(major), int(minor)
                    case ["stream", index, codec, kind, base, "0", *_] if kind != "attachment":
                        streams[int(index)] = Stream(int(index), codec, kind, _ratio(base))
                    case ["format", *names, first, length]:
                        container = ",".join(names).strip('"')
                        start = 0.0 if first == _UNKNOWN else float(first)
                        size = 0 if length == _UNKNOWN else int(length)
            except ValueError as error:
                raise _unknown_form(line) from error
        return cls(raw, streams, container, start, size, version)

    @property
    def digest(self) -> str:
        """The hash of ffprobe's list."""
        return hash_file(self.raw.folder / _TABLE)

    def packets(self) -> Iterator[Packet]:
        """Yield the packets in stored order. They are reread each time, as a film has millions."""
        if not self.resets:
            return self._as_stamped()
        clock = RunningClock(self.resets)
        return (_moved(each, clock.time_of(each.decoded)) for each in self._as_stamped())

    def _as_stamped(self) -> Iterator[Packet]:
        due = dict.fromkeys(self.streams, 0.0)
        for line in self.raw.lines(_TABLE) if self.streams else ():
            if line.startswith("packet,"):
                try:
                    packet = self._packet(line, due)
                except ValueError as error:
                    raise _unknown_form(line) from error
                if packet:
                    due[packet.stream] = packet.decoded + packet.seconds
                    yield packet

    def _packet(self, line: str, due: Mapping[int, float]) -> Packet | None:
        _, index, pts, dts, duration, size, position, flags, *side_data = line.split(",")
        if not (stream := self.streams.get(int(index))):
            return None
        base, has_pts, has_dts = stream.time_base, pts != _UNKNOWN, dts != _UNKNOWN
        if has_pts or has_dts:
            shown = int(pts if has_pts else dts) * base - self.start
            decoded = int(dts) * base - self.start if has_dts else shown
        else:
            shown = decoded = due[stream.index]
        seconds = 0.0 if duration == _UNKNOWN else max(int(duration), 0) * base
        offset = None if position == _UNKNOWN else int(position)
        marks = has_pts, has_dts, "K" in flags, bool(side_data)
        return Packet(stream.index, shown, decoded, seconds, int(size), offset, *marks)


def _moved(packet: Packet, decoded: float) -> Packet:
    return packet._replace(shown=packet.shown - packet.decoded + decoded, decoded=decoded)


def _ratio(text: str) -> float:
    numerator, denominator = map(int, text.split("/"))
    return numerator / denominator if denominator else 0.0


def _unknown_form(line: str) -> Incomplete:
    return Incomplete(
        f"ffprobe listed packets in an unknown form: {line[:80]!r}. Use ffmpeg 5.1 or newer."
    )
