"""This module follows the program tables through a stream, where a later PMT changes its tracks."""

from collections.abc import Iterable, Iterator

from corpus_tasks.media.transport.head import (
    PAT,
    PAT_PID,
    PMT,
    ProgramTables,
    program_pids,
    read_section,
    streams,
)
from corpus_tasks.media.transport.ts_packets import TsPacket
from media_common.mpeg_crc import mpeg_crc32


class TableChanges:
    """The tables that are in force at each place that was read, starting from the file's first."""

    def __init__(self, first: ProgramTables) -> None:
        self.stream_types = dict(first.stream_types)  # as of the packet that was read last
        self._changes = [(-1, first)]

    def follow(self, packets: Iterable[TsPacket]) -> Iterator[TsPacket]:
        """Yield `packets`, and note each PMT that adds a track or gives one another codec."""
        wanted = {PAT_PID: PAT}
        carriers: dict[int, list[TsPacket]] = {}
        latest: dict[int, list[TsPacket]] = {}  # by PID, the packets of its last sound table
        for packet in packets:
            if found := read_section(packet, wanted, carriers):
                section, carrier = found
                self._note(section, carrier, wanted, latest)
            yield packet

    def at(self, offset: int) -> ProgramTables:
        return next(tables for start, tables in reversed(self._changes) if start < offset)

    def _note(
        self,
        section: bytes,
        carrier: list[TsPacket],
        wanted: dict[int, int],
        latest: dict[int, list[TsPacket]],
    ) -> None:
        pid = carrier[0].pid
        payloads = [packet.payload for packet in carrier]
        if payloads == [packet.payload for packet in latest.get(pid, ())]:
            return
        if not _is_sound(b"".join(payloads), len(section)):
            return
        latest[pid] = carrier
        if section[0] == PAT:
            wanted |= dict.fromkeys(program_pids(section), PMT)
        elif not (listed := dict(streams(section))).items() <= self.stream_types.items():
            self.stream_types |= listed
            packets = tuple(packet for table in latest.values() for packet in table)
            self._changes.append(
                (carrier[-1].offset, ProgramTables(packets, {**self.stream_types}))
            )


def _is_sound(payload: bytes, length: int) -> bool:
    """Return whether the CRC is right that follows the payload's section of `length` bytes."""
    return not mpeg_crc32(payload[1 + payload[0] :][: length + 4])
