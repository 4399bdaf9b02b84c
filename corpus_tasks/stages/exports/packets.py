"""Statistics of each stream's packets, from a listing that is read a line at a time."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

_STREAM_TYPES = ("video", "audio", "subtitle", "data", "attachment")


@dataclass(slots=True)
class _Stream:
    codec_type: str
    packets: int = 0
    bytes: int = 0
    keyframes: int = 0
    missing_pts: int = 0
    non_monotonic_dts: int = 0
    first: float | None = None
    last: float | None = None
    previous_dts: float = -math.inf
    by_second: Counter[int] = field(default_factory=Counter)

    def add(self, packet: dict[str, str]) -> None:
        size, pts, dts = int(packet["size"]), _time(packet["pts_time"]), _time(packet["dts_time"])
        self.packets += 1
        self.bytes += size
        self.keyframes += "K" in packet["flags"]
        self.missing_pts += pts is None
        if dts is not None:
            self.non_monotonic_dts += dts <= self.previous_dts
            self.previous_dts = dts
        if (time := dts if pts is None else pts) is not None:
            self.first = time if self.first is None else min(self.first, time)
            self.last = time if self.last is None else max(self.last, time)
            self.by_second[math.floor(time)] += size

    def summary(self) -> dict[str, object]:
        return {
            "codec_type": self.codec_type if self.codec_type in _STREAM_TYPES else "unknown",
            "packets": self.packets,
            "bytes": self.bytes,
            "keyframes": self.keyframes,
            "missing_pts": self.missing_pts,
            "non_monotonic_dts": self.non_monotonic_dts,
            "first_time": self.first,
            "last_time": self.last,
            "peak_bits_per_second": 8 * max(self.by_second.values(), default=0),
            "bytes_by_second": {str(at): size for at, size in sorted(self.by_second.items())},
        }


def packet_statistics(lines: Iterable[str]) -> list[dict[str, object]]:
    """Return each stream's statistics. A line that a crash of ffprobe cut short is left out."""
    streams: dict[int, _Stream] = {}
    for line in lines:
        section, *fields = line.split("|")
        packet = dict(each.partition("=")[::2] for each in fields)
        if section == "packet" and "flags" in packet:  # The last field.
            index = int(packet["stream_index"])
            streams.setdefault(index, _Stream(packet["codec_type"])).add(packet)
    return [{"index": index, **stream.summary()} for index, stream in sorted(streams.items())]


def _time(text: str) -> float | None:
    return None if text == "N/A" else float(text)
