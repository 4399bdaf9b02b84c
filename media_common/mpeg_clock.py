"""This module reads and writes the fields that hold readings of the 33-bit, 90 kHz clock."""

from typing import NamedTuple

TICKS_PER_SECOND = 90_000
WRAP = 1 << 33

_STAMP_BYTES = 5
_PCR_FIELD = slice(6, 11)
# Padding, private stream 2, and the streams of maps, keys and directories have no PES header.
_HEADERLESS = {0xBC, 0xBE, 0xBF, 0xF0, 0xF1, 0xF2, 0xF8, 0xFF}


class Timestamps(NamedTuple):
    """The times at which a frame is shown and decoded, in ticks."""

    pts: int
    dts: int


def ticks_between(earlier: int, later: int) -> int:
    """Return the ticks the short way round the clock, so negative if `later` is earlier."""
    return (later - earlier + WRAP // 2) % WRAP - WRAP // 2


def seconds_between(earlier: int, later: int) -> float:
    return ticks_between(earlier, later) / TICKS_PER_SECOND


def has_pes_header(payload: bytes) -> bool:
    return len(payload) >= 9 and payload.startswith(b"\0\0\1") and payload[3] not in _HEADERLESS


def read_stamps(payload: bytes) -> Timestamps | None:
    stamps = [_decode(payload[at : at + _STAMP_BYTES]) for at in _stamp_positions(payload)]
    return Timestamps(stamps[0], stamps[-1]) if stamps else None


def shift_stamps(packet: bytearray, payload_at: int, ticks: int) -> None:
    for position in _stamp_positions(bytes(packet[payload_at:])):
        field = slice(payload_at + position, payload_at + position + _STAMP_BYTES)
        stamp = (_decode(packet[field]) + ticks) % WRAP
        spread = (stamp >> 30) << 33 | (stamp >> 15 & 0x7FFF) << 17 | (stamp & 0x7FFF) << 1
        markers = int.from_bytes(packet[field]) & 0xF1_0001_0001
        packet[field] = (spread | markers).to_bytes(_STAMP_BYTES)


def read_pcr(packet: bytes | bytearray) -> int:
    return int.from_bytes(packet[_PCR_FIELD]) >> 7


def write_pcr(packet: bytearray, ticks: int) -> None:
    rest = int.from_bytes(packet[_PCR_FIELD]) & 0x7F
    packet[_PCR_FIELD] = (ticks % WRAP << 7 | rest).to_bytes(5)


def _stamp_positions(payload: bytes) -> list[int]:
    if not has_pes_header(payload):
        return []
    positions = {0b10: [9], 0b11: [9, 14]}.get(payload[7] >> 6, [])
    return [at for at in positions if at + _STAMP_BYTES <= len(payload)]


def _decode(field: bytes | bytearray) -> int:
    bits = int.from_bytes(field)
    return (bits >> 33 & 0x7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
