"""The tables that say which PID carries what, as they stand at the start of a file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from corpus_tasks.media.transport.packets import Packet

_PAT_PID, _SDT_PID = 0x00, 0x11
_PAT, _PMT, _SDT = 0x00, 0x02, 0x42
_CRC_BYTES = 4


@dataclass(frozen=True, slots=True)
class Tables:
    packets: tuple[Packet, ...]  # that carry the PAT, each PMT and the SDT, in the file's order
    stream_types: Mapping[int, int]  # by PID, in the order of the PMTs


def read_tables(packets: Iterable[Packet]) -> Tables:
    wanted = {_PAT_PID: _PAT, _SDT_PID: _SDT}
    carriers: dict[int, list[Packet]] = {}
    kept: list[Packet] = []
    stream_types: dict[int, int] = {}
    for packet in packets:
        if packet.pid not in wanted or not packet.payload:
            continue
        if packet.starts_unit:
            carriers[packet.pid] = []
        elif packet.pid not in carriers:
            continue
        carriers[packet.pid].append(packet)
        if (section := _whole_section(carriers[packet.pid])) is None:
            continue
        carrier = carriers.pop(packet.pid)
        if section[0] != wanted[packet.pid]:
            continue
        kept += carrier
        del wanted[packet.pid]
        if section[0] == _PAT:
            wanted |= dict.fromkeys(_program_pids(section), _PMT)
        elif section[0] == _PMT:
            stream_types |= _streams(section)
        if not wanted:
            break
    return Tables(tuple(kept), stream_types)


def _whole_section(carrier: list[Packet]) -> bytes | None:
    """Without its CRC, or None while more of it is to come."""
    payload = b"".join(packet.payload for packet in carrier)
    section = payload[1 + payload[0] :]
    length = 3 + _length(section, 1)
    return section[: max(length - _CRC_BYTES, 1)] if len(section) >= length else None


def _program_pids(pat: bytes) -> Iterator[int]:
    for at in range(8, len(pat) - 3, 4):
        is_network_table = pat[at : at + 2] == b"\0\0"
        if not is_network_table:
            yield _pid(pat, at + 2)


def _streams(pmt: bytes) -> Iterator[tuple[int, int]]:
    at = 12 + _length(pmt, 10)
    while at + 5 <= len(pmt):
        yield _pid(pmt, at + 1), pmt[at]
        at += 5 + _length(pmt, at + 3)


def _pid(section: bytes, at: int) -> int:
    return int.from_bytes(section[at : at + 2]) & 0x1FFF


def _length(section: bytes, at: int) -> int:
    return int.from_bytes(section[at : at + 2]) & 0x0FFF
