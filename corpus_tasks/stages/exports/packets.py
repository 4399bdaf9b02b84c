"""Reads ffprobe's JSON of a file's packets one at a time, and sums up each stream's."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

_STREAM_TYPES = ("video", "audio", "subtitle", "data", "attachment")
_INDENT = " " * 8  # of the braces around a packet

Packet = dict[str, Any]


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

    def add(self, packet: Packet) -> None:
        size, pts, dts = int(packet["size"]), _time(packet, "pts_time"), _time(packet, "dts_time")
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


def packets_in(lines: Iterable[str]) -> Iterator[Packet]:
    """Yield each packet of a listing of any length. One that a crash cut short is left out."""
    fields: list[str] = []
    for line in lines:
        if line == _INDENT + "{":
            fields = []
        elif line.startswith(_INDENT + "}"):
            with suppress(ValueError):
                yield json.loads("{" + "".join(fields) + "}", strict=False)
        else:
            fields.append(line)


def packet_statistics(packets: Iterable[Packet]) -> list[dict[str, object]]:
    streams: dict[int, _Stream] = {}
    for packet in packets:
        streams.setdefault(packet["stream_index"], _Stream(packet.get("codec_type", ""))).add(
            packet
        )
    return [{"index": index, **stream.summary()} for index, stream in sorted(streams.items())]


def _time(packet: Packet, name: str) -> float | None:
    return float(packet[name]) if name in packet else None
