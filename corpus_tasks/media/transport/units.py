"""The PES packets that carry a timestamp: the only places where a track can be cut."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from corpus_tasks.media.transport.clock import Stamps, read_stamps
from corpus_tasks.media.transport.codecs import Kind, Trait, classify
from corpus_tasks.media.transport.packets import Packet

# Parameter sets and SEI messages come before a frame's first slice, and fit in this many packets.
_PACKETS_TO_CLASSIFY = 24


class Unit(NamedTuple):
    offset: int
    pid: int
    stamps: Stamps
    kind: Kind
    traits: Trait


def read_units(packets: Iterable[Packet], stream_types: Mapping[int, int]) -> Iterator[Unit]:
    """In order for each PID, and nearly so across PIDs."""
    heads: dict[int, tuple[Stamps, list[Packet]]] = {}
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


def _unit(stamps: Stamps, packets: list[Packet], stream_types: Mapping[int, int]) -> Unit:
    first = packets[0]
    pes = b"".join(packet.payload for packet in packets)
    stream_type, stream_id, data = stream_types.get(first.pid, 0), pes[3], pes[9 + pes[8] :]
    kind, traits = classify(stream_type, stream_id, data, first.says_random_access)
    return Unit(first.offset, first.pid, stamps, kind, traits)
