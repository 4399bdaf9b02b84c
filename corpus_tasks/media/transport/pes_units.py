"""This module finds the units of a stream, and tells what kind of frame each holds.

A unit is a PES packet that carries a timestamp. A track can be cut nowhere else.

Muxers set random_access_indicator wrongly or not at all, so it counts only for unknown codecs.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Flag, auto
from itertools import islice, takewhile
from typing import NamedTuple

from corpus_tasks.media.frame_choice import TrackKind
from corpus_tasks.media.transport.ts_packets import TsFile, TsPacket
from media_common.mpeg_clock import Timestamps, read_stamps

HEVC = 0x24

START_CODE = re.compile(b"\0\0\1(?=(..))", re.DOTALL)
# These are the sync words of MPEG audio and ADTS, AC-3, LATM, DTS and Opus.
_AUDIO_SYNC = re.compile(b"\xff[\xe0-\xff]|\x0b\x77|[\x56\x7f][\xe0-\xff]")
# These fields stay the same from frame to frame in MPEG audio and ADTS, and in AC-3.
_AUDIO_SIGNATURE = re.compile(b"(?=(\xff[\xe0-\xff].)|\x0b\x77..(..))", re.DOTALL)
_TYPES_WITH_SIGNATURES = {0x03, 0x04, 0x06, 0x0F, 0x81, 0x87}
_PRIVATE_AUDIO_TYPES = {*range(0x80, 0x88), 0xA1, 0xA2}
_RECOVERY_POINT = b"\6\6"  # an SEI unit of H.264, and the type of its first message
# Parameter sets and SEI messages come before a frame's first slice, and fit in this many packets.
_PACKETS_TO_CLASSIFY = 24
# Those packets lie within this many bytes, and a slice's header is never longer than that.
_HEAD_REACH, _SLICE_HEADER_BYTES = 1 << 16, 512


class Trait(Flag):
    """A property that makes a unit a good place to start decoding."""

    NONE = 0
    KEYFRAME = auto()
    PARAMETERS = auto()  # it has what a decoder needs to know first
    REFRESH = auto()  # it is no intra frame, but from it on the picture is rebuilt bit by bit
    ENTRY = KEYFRAME | PARAMETERS


class PesUnit(NamedTuple):
    """A PES packet that carries a timestamp, with its place and the kind of frame in it."""

    offset: int
    pid: int
    stamps: Timestamps
    kind: TrackKind
    traits: Trait


@dataclass(frozen=True, slots=True)
class _VideoCodec:
    traits: Callable[[list[bytes]], Trait]  # from the two bytes after each start code
    opens_frame: bytes  # a pattern for what follows the start code that a frame begins with


def read_units(packets: Iterable[TsPacket], stream_types: Mapping[int, int]) -> Iterator[PesUnit]:
    """Yield the units, in order for each PID and nearly so across PIDs."""
    heads: dict[int, tuple[Timestamps, list[TsPacket]]] = {}
    for packet in packets:
        head = heads.get(packet.pid)
        if head and (packet.starts_unit or len(head[1]) == _PACKETS_TO_CLASSIFY):
            yield _unit(*heads.pop(packet.pid), stream_types)
        elif head:
            head[1].append(packet)
        if packet.starts_unit and (stamps := read_stamps(packet.payload)):
            heads[packet.pid] = (stamps, [packet])
    for head in heads.values():
        yield _unit(*head, stream_types)


def _unit(stamps: Timestamps, packets: list[TsPacket], stream_types: Mapping[int, int]) -> PesUnit:
    first = packets[0]
    pes = b"".join(packet.payload for packet in packets)
    stream_type, stream_id, data = stream_types.get(first.pid, 0), pes[3], pes[9 + pes[8] :]
    kind, traits = _classify(stream_type, stream_id, data, first.says_random_access)
    return PesUnit(first.offset, first.pid, stamps, kind, traits)


def _classify(
    stream_type: int, stream_id: int, data: bytes, flagged: bool
) -> tuple[TrackKind, Trait]:
    if codec := _VIDEO_CODECS.get(stream_type):
        return TrackKind.VIDEO, codec.traits(START_CODE.findall(data))
    if 0xE0 <= stream_id <= 0xEF:
        return TrackKind.VIDEO, _if(flagged, Trait.ENTRY)
    in_sync = bool(_AUDIO_SYNC.match(data))
    if in_sync or 0xC0 <= stream_id <= 0xDF or stream_type in _PRIVATE_AUDIO_TYPES:
        can_start = in_sync or stream_type in _TYPES_WITH_SIGNATURES
        return TrackKind.AUDIO, Trait.PARAMETERS | _if(can_start, Trait.KEYFRAME)
    return TrackKind.SPARSE, Trait.ENTRY


def picture_headers(source: TsFile, unit: PesUnit) -> list[bytes]:
    """Return the parameter sets of an H.264 picture, and then the head of its first slice."""
    packets = source.packets(unit.offset, unit.offset + _HEAD_REACH, in_sync=True)
    own = islice((packet for packet in packets if packet.pid == unit.pid), _PACKETS_TO_CLASSIFY)
    first = takewhile(lambda packet: packet.offset == unit.offset or not packet.starts_unit, own)
    headers: list[bytes] = []
    for nal in filter(None, b"".join(packet.payload for packet in first).split(b"\0\0\1")[2:]):
        if nal[0] & 0x1F in (1, 5):
            return [*headers, nal[:_SLICE_HEADER_BYTES]]
        if nal[0] & 0x1F in (7, 8):
            headers.append(nal)
    return headers


def overflow(stream_type: int, data: bytes) -> int:
    """Return how many bytes at the start of `data` end an earlier frame, or 0 if unknown."""
    if codec := _VIDEO_CODECS.get(stream_type):
        frame = re.search(b"\0\0\1(?:%s)" % codec.opens_frame, data)
        return frame.start() if frame and any(data[: frame.start()]) else 0
    if stream_type not in _TYPES_WITH_SIGNATURES or _AUDIO_SYNC.match(data):
        return 0
    # Sound can look like a sync word, but only true headers repeat.
    headers = [(match.groups(), match.start()) for match in _AUDIO_SIGNATURE.finditer(data)]
    counts = Counter(signature for signature, _ in headers)
    most = max(counts.values(), default=0)
    return next((at for signature, at in headers if counts[signature] == most > 1), 0)


def _h264(units: list[bytes]) -> Trait:
    types = {unit[0] & 0x1F for unit in units}
    # A first slice of type 2 or 7 is intra. An SPS or a recovery point marks it as an entry.
    intra = any(u[0] & 0x1F == 1 and (u[1] >> 4 == 0b1011 or u[1] == 0b10001000) for u in units)
    is_key = 5 in types or (intra and (7 in types or _RECOVERY_POINT in units))
    entry = Trait.KEYFRAME if is_key else _if(_RECOVERY_POINT in units, Trait.REFRESH)
    return entry | _if({7, 8} <= types, Trait.PARAMETERS)


def _hevc(units: list[bytes]) -> Trait:
    types = {unit[0] >> 1 & 0x3F for unit in units}
    is_key = not types.isdisjoint(range(16, 22))
    return _if(is_key, Trait.KEYFRAME) | _if({32, 33, 34} <= types, Trait.PARAMETERS)


def _by_start_codes(parameters: int, group: int) -> Callable[[list[bytes]], Trait]:
    def traits(units: list[bytes]) -> Trait:
        codes = {unit[0] for unit in units}
        return _if(parameters in codes, Trait.ENTRY) | _if(group in codes, Trait.KEYFRAME)

    return traits


def _if(holds: bool, trait: Trait) -> Trait:
    return trait if holds else Trait.NONE


_MPEG_VIDEO = _VideoCodec(_by_start_codes(0xB3, 0xB8), rb"[\xb3\xb8\x00]")
# In H.264 and HEVC a frame opens with a delimiter, parameters or SEI, or else with its first slice.
_VIDEO_CODECS = {
    0x01: _MPEG_VIDEO,
    0x02: _MPEG_VIDEO,
    0x1B: _VideoCodec(_h264, rb"[\x06\x09\x27\x28\x47\x48\x67\x68]|[\x01-\x65][\x80-\xff]"),
    HEVC: _VideoCodec(_hevc, rb"[\x40\x42\x44\x46\x4e]|[\x00-\x2a][\x01-\x07][\x80-\xff]"),
    0xEA: _VideoCodec(_by_start_codes(0x0F, 0x0E), rb"[\x0d-\x0f]"),
}
