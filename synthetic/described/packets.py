"""This module finds each packet's bytes in an undamaged file of any container.

ffprobe gives a packet's bytes, and a position at or before them. They are then searched for, so
only a transport stream, which cuts every packet into pieces, needs to be parsed.
"""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from synthetic.described.transport import transport_packets
from synthetic.tools import Tools

_ENTRIES = (
    "packet=stream_index,pos,pts,dts,flags,data",
    "stream=index,id,codec_type,time_base",
    "format=format_name",
)
# These declare no tracks, so ffprobe numbers them as their first packets come.
_UNDECLARED = ("flv", "mpeg")
_PIECE = 16
_REACH = 1 << 16  # This covers a page of Ogg, and what other tracks put between two pieces.
_PES_HEADER = 9


@dataclass(frozen=True, slots=True)
class Packet:
    """A packet of one track, and its place in the file."""

    size: int
    key: bool
    seconds: float
    pts: int
    dts: int
    position: int
    """The block, tag or PES packet that holds it starts here."""
    places: tuple[range, ...]
    """Its bytes are here, in order. Compressed ones are not, nor some beside a page's edge."""


@dataclass(frozen=True, slots=True)
class Packets:
    """These are a file's packets by track, in the order in which they are stored."""

    container: str  # ffprobe's first word for it, such as "matroska" or "mov"
    tracks: tuple[tuple[Packet, ...], ...]
    time_bases: tuple[Fraction, ...]


def packets_of(file: Path, tools: Tools, kinds: Sequence[str] = ()) -> Packets:
    """Return the file's packets. `kinds` orders the tracks where the container does not."""
    entries = ":".join(_ENTRIES)
    found = json.loads(tools.ffprobe("-show_data", "-show_entries", entries, "-of", "json", file))
    container, data = found["format"]["format_name"].partition(",")[0], file.read_bytes()
    streams = found["streams"]
    if container in _UNDECLARED:
        streams = _in_order(streams, kinds)
    time_bases = tuple(Fraction(stream["time_base"]) for stream in streams)
    tracks = []
    for stream, time_base in zip(streams, time_bases, strict=True):
        listed = [at for at in found.get("packets", ()) if at["stream_index"] == stream["index"]]
        finder = _PesFinder(data, int(stream["id"], 16)) if container == "mpegts" else _Finder(data)
        tracks.append(tuple(_track(listed, time_base, finder)))
    return Packets(container, tuple(tracks), time_bases)


def _in_order(streams: list[dict[str, Any]], kinds: Sequence[str]) -> list[dict[str, Any]]:
    left, ordered = [*streams], []
    for kind in kinds:
        if stream := next((each for each in left if each["codec_type"] == kind), None):
            left.remove(stream)
            ordered.append(stream)
    return ordered + left


def _track(
    listed: list[dict[str, Any]], time_base: Fraction, finder: "_Finder | _PesFinder"
) -> Iterator[Packet]:
    position = pts = 0
    for each in listed:
        position = int(each.get("pos", position))
        pts = each.get("pts", each.get("dts", pts))
        payload = bytes.fromhex("".join(line[10:50] for line in each.get("data", "").splitlines()))
        places = tuple(finder.places(payload, position))
        key, seconds = "K" in each["flags"], float(pts * time_base)
        yield Packet(len(payload), key, seconds, pts, each.get("dts", pts), position, places)


class _Finder:
    """This finds a track's packets one after another, whole or else piece by piece."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = self._next = 0

    def places(self, payload: bytes, position: int) -> Iterator[range]:
        if position != self._position:  # Otherwise it shares a block with the packet before it.
            self._position = self._next = position
        # The same bytes come again when the pattern repeats, so only a near match counts.
        first = self._data.find(payload[:_PIECE], self._next, self._next + _REACH)
        step = len(payload) if first >= 0 and self._data.startswith(payload, first) else _PIECE
        end = self._next
        for start in range(0, len(payload), step or 1):
            piece = payload[start : start + step]
            if (at := self._data.find(piece, end, end + len(piece) + _REACH)) >= 0:
                end = at + len(piece)
                yield range(at, end)
        self._next = end


class _PesFinder:
    """This finds a track's packets one after another in the joined payloads of its PID."""

    def __init__(self, data: bytes, pid: int) -> None:
        self._joined = bytearray()
        self._pieces: list[tuple[int, range]] = []  # Each has its offset in `_joined`.
        self._next = 0
        for packet in transport_packets(data):
            if packet.pid == pid:
                header = _PES_HEADER + data[packet.payload[8]] if packet.starts_unit else 0
                piece = packet.payload[header:]
                self._pieces.append((len(self._joined), piece))
                self._joined += data[piece.start : piece.stop]

    def places(self, payload: bytes, position: int) -> Iterator[range]:
        if (start := self._joined.find(payload, self._next)) < 0:
            return
        end = self._next = start + len(payload)
        index = bisect_right(self._pieces, start, key=lambda piece: piece[0]) - 1
        while index < len(self._pieces) and self._pieces[index][0] < end:
            offset, piece = self._pieces[index]
            yield piece[max(start - offset, 0) : end - offset]
            index += 1
