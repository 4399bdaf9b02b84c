"""This dropper takes whole PIDs, and units of a PID, out of a transport stream.

Continuity counters are moved down by the packets that have gone, so a gap that the file had stays
a gap and no other appears.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.media.dropping.parts import Part, PartKind, keys_of, tracks_of
from corpus_tasks.media.transport.head import PMT, read_head
from corpus_tasks.media.transport.pes_units import Trait, read_units
from corpus_tasks.media.transport.ts_packets import NULL_PID, SIZE, TsFile, TsPacket
from media_common.mpeg_crc import mpeg_crc32

# DVB and ATSC name the network, the services and their programmes on these PIDs.
_SERVICE_PIDS = {*range(0x10, 0x20), 0x1FFB}
_PMT_HEADER = 12
_CRC_BYTES = 4


def parts(source: Path) -> Iterator[Part]:
    """Yield the file's parts. A unit's key is its offset, and a PID's key holds its number."""
    with source.open("rb") as opened:
        tables = read_head(file := TsFile(opened)).tables
        units = read_units(file.packets(0, file.size), tables.stream_types)
        keyframes = {unit.offset: Trait.ENTRY in unit.traits for unit in units}
        yield from (Part(PartKind.TRACK, ("pid", pid), 0, pid) for pid in tables.stream_types)
        latest: dict[int, Part] = {}
        others = Counter[int]()
        for packet in file.packets(0, file.size):
            pid = packet.pid
            if pid not in tables.stream_types:
                others[pid] += SIZE
            elif packet.offset in keyframes or pid not in latest:
                if pid in latest:
                    yield latest[pid]
                is_key = keyframes.get(packet.offset, True)
                latest[pid] = Part(PartKind.PACKET, packet.offset, SIZE, pid, is_key)
            else:
                latest[pid] = latest[pid]._replace(size=latest[pid].size + SIZE)
        yield from latest.values()
        for pid, size in others.items():
            if pid in _SERVICE_PIDS:
                yield Part(PartKind.TAGS, ("pid", pid), size, name="a table of service information")
            elif all(pid != table.pid for table in tables.packets):
                yield Part(PartKind.FILLER, ("pid", pid), size)


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    with source.open("rb") as opened, target.open("wb") as out:
        file = TsFile(opened)
        table_pids = {packet.pid for packet in read_head(file).tables.packets}
        sizes = {part.key: part.size for part in dropped if part.kind is PartKind.PACKET}
        chosen = _Filter(keys_of(dropped), tracks_of(dropped), sizes, table_pids)
        layout, end = file.layout, 0
        for packet in file.packets(0, file.size):
            out.writelines(file.between(end, packet.offset))  # Garbage stays.
            end = packet.offset + layout.stride
            if data := chosen.kept(packet):
                whole = file.read(packet.offset, layout.stride)
                out.write(whole[: layout.prefix] + data + whole[layout.prefix + SIZE :])
        out.writelines(file.between(end, file.size))


@dataclass
class _Filter:
    keys: Set[Hashable]
    tracks: Set[int | None]
    unit_sizes: dict[Hashable, int]  # of the dropped units, by offset
    table_pids: Set[int]
    _left_of_unit: Counter[int] = field(default_factory=Counter)
    _skipped: Counter[int] = field(default_factory=Counter)
    _tables_in_a_row: set[bytes] = field(default_factory=set)

    def kept(self, packet: TsPacket) -> bytes:
        """Return the bytes to write for the file's next packet, which are none if it is dropped."""
        pid = packet.pid
        if self._drops(packet):
            self._skipped[pid] += packet.has_payload
            return b""
        data = bytearray(packet.data)
        if pid in self.table_pids and self.tracks and (payload := _without(packet, self.tracks)):
            data[packet.payload_at :] = payload
        data[3] = data[3] & 0xF0 | (packet.counter - self._skipped[pid]) & 0x0F
        return bytes(data)

    def _drops(self, packet: TsPacket) -> bool:
        pid = packet.pid
        self._left_of_unit[pid] += self.unit_sizes.get(packet.offset, 0)
        if self._left_of_unit[pid]:
            self._left_of_unit[pid] -= SIZE
            return True
        if ("pid", pid) in self.keys:
            return True
        if pid not in self.table_pids:
            self._tables_in_a_row.clear()
        elif _section(packet):
            # With nothing left between them, one copy of a table is enough.
            is_repeat = packet.payload in self._tables_in_a_row
            self._tables_in_a_row.add(packet.payload)
            return is_repeat
        return False


def _section(packet: TsPacket) -> bytes:
    """Return the section that starts and ends in this packet, or nothing."""
    payload = packet.payload
    if not packet.starts_unit or payload[:1] != b"\0":
        return b""
    length = 3 + (int.from_bytes(payload[2:4]) & 0x0FFF)
    return payload[1 : 1 + length] if _PMT_HEADER < length < len(payload) else b""


def _without(packet: TsPacket, pids: Set[int | None]) -> bytes:
    """Return the payload of a sound PMT without these tracks, or nothing for any other packet."""
    section = _section(packet)
    if section[:1] != bytes([PMT]) or mpeg_crc32(section):
        return b""
    at = _PMT_HEADER + (int.from_bytes(section[10:12]) & 0x0FFF)
    table = bytearray(section[:at])
    while at < len(section) - _CRC_BYTES:
        end = at + 5 + (int.from_bytes(section[at + 3 : at + 5]) & 0x0FFF)
        if int.from_bytes(section[at + 1 : at + 3]) & NULL_PID not in pids:
            table += section[at:end]
        at = end
    if at != len(section) - _CRC_BYTES:
        return b""
    if int.from_bytes(table[8:10]) & NULL_PID in pids:
        table[8:10] = b"\xff\xff"  # The program has no clock any more.
    table[1:3] = (0xB000 | len(table) + _CRC_BYTES - 3).to_bytes(2)
    return (b"\0" + table + mpeg_crc32(bytes(table)).to_bytes(4)).ljust(
        len(packet.payload), b"\xff"
    )
