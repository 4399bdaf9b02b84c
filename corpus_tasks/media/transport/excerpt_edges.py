"""This module mends the first and last PES packet of a track's excerpt. No other is changed.

Some muxers let a frame overflow into the next PES packet. An excerpt then drops the overflow that
it starts with, and takes along the one that it ends with, so that it holds whole frames.
"""

from collections.abc import Iterator
from itertools import islice

from corpus_tasks.media.frame_choice import TrackKind
from corpus_tasks.media.transport.pes_units import HEVC, START_CODE, PesUnit, overflow
from corpus_tasks.media.transport.ts_packets import TsFile, TsPacket
from media_common.hevc import as_splice_point

# No frame, with the other tracks' packets between its own, is spread over more bytes.
_REACH = 16 << 20
# Enough audio packets for a frame header to show itself by repeating.
_AUDIO_PACKETS = 4
_LENGTH_FIELD = slice(4, 6)


def opening(
    source: TsFile, unit: PesUnit, stream_type: int, *, joined: bool
) -> dict[int, TsPacket]:
    """Return replacements, by offset, for the packets of the `unit` that starts an excerpt."""
    packets, pes, excess = _read(source, unit, stream_type)
    data_at = _data_at(pes)
    if joined and stream_type == HEVC:
        for match in START_CODE.finditer(bytes(pes), data_at):
            pes[match.end()] = as_splice_point(pes[match.end()])
    if length := int.from_bytes(pes[_LENGTH_FIELD]):
        pes[_LENGTH_FIELD] = max(length - excess, 0).to_bytes(2)
    changed = _without(packets, pes, range(data_at, data_at + excess))
    return {new.offset: new for old, new in zip(packets, changed, strict=True) if new != old}


def closing(source: TsFile, unit: PesUnit, stream_type: int) -> list[TsPacket]:
    """Return the packets that end an excerpt before `unit`: its overflow, with no timestamps."""
    packets, pes, excess = _read(source, unit, stream_type)
    if not excess:
        return []
    data_at = _data_at(pes)
    length = data_at - _LENGTH_FIELD.stop + excess
    pes[_LENGTH_FIELD] = (length if length <= 0xFFFF else 0).to_bytes(2)
    pes[7], pes[9:data_at] = 0, b"\xff" * (data_at - 9)
    kept = _without(packets, pes, range(data_at + excess, len(pes)))
    return [packet for packet in kept if packet.has_payload]


def _read(source: TsFile, unit: PesUnit, stream_type: int) -> tuple[list[TsPacket], bytearray, int]:
    """Return the unit's packets, their joined payloads, and the size of its overflow."""
    groups = list(
        islice(_pes_packets(source, unit), 1 if unit.kind is TrackKind.VIDEO else _AUDIO_PACKETS)
    )
    whole = [b"".join(packet.payload for packet in group) for group in groups]
    data = [pes[_data_at(pes) :] for pes in whole]
    excess = overflow(stream_type, b"".join(data))
    return groups[0], bytearray(whole[0]), excess if excess < len(data[0]) else 0


def _pes_packets(source: TsFile, unit: PesUnit) -> Iterator[list[TsPacket]]:
    group: list[TsPacket] = []
    for packet in source.packets(unit.offset, unit.offset + _REACH, in_sync=True):
        if packet.pid == unit.pid and packet.payload:
            if packet.starts_unit and group:
                yield group
                group = []
            group.append(packet)
    yield group


def _data_at(pes: bytes | bytearray) -> int:
    return 9 + int.from_bytes(pes[8:9])


def _without(packets: list[TsPacket], pes: bytearray, gone: range) -> Iterator[TsPacket]:
    start = 0
    for packet in packets:
        stop = start + len(packet.payload)
        payload = pes[start : min(stop, gone.start)] + pes[max(start, gone.stop) : stop]
        yield packet.with_payload(bytes(payload))
        start = stop
