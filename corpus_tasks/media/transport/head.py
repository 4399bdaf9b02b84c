"""This module reads the start of a file: its program tables, tracks and first timestamp."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import TrackKind
from corpus_tasks.media.transport.pes_units import PesUnit, read_units
from corpus_tasks.media.transport.ts_packets import TsFile, TsPacket
from media_common.mpeg_clock import seconds_between

# ffprobe looks this far for tracks.
_HEAD_BYTES = 5_000_000
_HEAD_SECONDS = 7
# Timestamps of one program are never this far apart at one place in a file.
SAME_CLOCK_SECONDS = 10
PAT_PID, _SDT_PID = 0x00, 0x11
PAT, PMT, _SDT = 0x00, 0x02, 0x42
_CRC_BYTES = 4


@dataclass(frozen=True, slots=True)
class ProgramTables:
    """The tables that list a stream's programs and tracks."""

    packets: tuple[TsPacket, ...]  # that carry the PAT, each PMT and the SDT, in the file's order
    stream_types: Mapping[int, int]  # by PID, in the order of the PMTs


@dataclass(frozen=True, slots=True)
class StreamHead:
    """What the start of a file shows: its tables, its tracks and its first timestamp."""

    tables: ProgramTables
    firsts: tuple[PesUnit, ...]  # of each track
    lead: PesUnit  # the first of the track that times are taken from
    origin: int


def read_head(source: TsFile) -> StreamHead:
    tables = _read_tables(source.packets(0, _HEAD_BYTES))
    firsts: dict[int, PesUnit] = {}
    for unit in read_units(source.packets(0, _HEAD_BYTES), tables.stream_types):
        first = firsts.setdefault(unit.pid, unit)
        is_late = seconds_between(first.stamps.dts, unit.stamps.dts) > _HEAD_SECONDS
        if is_late and any(seen.kind is TrackKind.VIDEO for seen in firsts.values()):
            break
    # A PID that no table lists is more likely damage than a track.
    tracks = [firsts[pid] for pid in tables.stream_types if pid in firsts] or [*firsts.values()]
    if not tracks:
        raise CannotCut("the file has no timestamps near its start, and may be scrambled")
    lead = min(tracks, key=lambda unit: unit.kind)
    leads = {seconds_between(lead.stamps.pts, unit.stamps.pts): unit for unit in tracks}
    earliest = leads[min(seconds for seconds in leads if seconds > -SAME_CLOCK_SECONDS)]
    return StreamHead(tables, tuple(tracks), lead, earliest.stamps.pts)


def _read_tables(packets: Iterable[TsPacket]) -> ProgramTables:
    wanted = {PAT_PID: PAT, _SDT_PID: _SDT}
    carriers: dict[int, list[TsPacket]] = {}
    kept: list[TsPacket] = []
    stream_types: dict[int, int] = {}
    for packet in packets:
        if not (found := read_section(packet, wanted, carriers)):
            continue
        section, carrier = found
        kept += carrier
        del wanted[packet.pid]
        if section[0] == PAT:
            wanted |= dict.fromkeys(program_pids(section), PMT)
        elif section[0] == PMT:
            stream_types |= streams(section)
        if not wanted:
            break
    return ProgramTables(tuple(kept), stream_types)


def read_section(
    packet: TsPacket, wanted: Mapping[int, int], carriers: dict[int, list[TsPacket]]
) -> tuple[bytes, list[TsPacket]] | None:
    """Return the wanted table that `packet` completes and its packets, if it completes one.

    `wanted` has a table's ID for each PID, and `carriers` collects the packets of unfinished ones.
    """
    if packet.pid not in wanted or not packet.payload:
        return None
    if packet.starts_unit:
        carriers[packet.pid] = []
    elif packet.pid not in carriers:
        return None
    carriers[packet.pid].append(packet)
    if (section := _whole_section(carriers[packet.pid])) is None:
        return None
    carrier = carriers.pop(packet.pid)
    return (section, carrier) if section[0] == wanted[packet.pid] else None


def _whole_section(carrier: list[TsPacket]) -> bytes | None:
    """Return the section without its CRC, or None while more of it is to come."""
    payload = b"".join(packet.payload for packet in carrier)
    section = payload[1 + payload[0] :]
    length = 3 + _length(section, 1)
    return section[: max(length - _CRC_BYTES, 1)] if len(section) >= length else None


def program_pids(pat: bytes) -> Iterator[int]:
    for at in range(8, len(pat) - 3, 4):
        is_network_table = pat[at : at + 2] == b"\0\0"
        if not is_network_table:
            yield _pid(pat, at + 2)


def streams(pmt: bytes) -> Iterator[tuple[int, int]]:
    at = 12 + _length(pmt, 10)
    while at + 5 <= len(pmt):
        yield _pid(pmt, at + 1), pmt[at]
        at += 5 + _length(pmt, at + 3)


def _pid(section: bytes, at: int) -> int:
    return int.from_bytes(section[at : at + 2]) & 0x1FFF


def _length(section: bytes, at: int) -> int:
    return int.from_bytes(section[at : at + 2]) & 0x0FFF
