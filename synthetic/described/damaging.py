"""This module applies faults to a file's bytes. It starts no tool, so a search can try many."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from media_common.mpeg_clock import shift_stamps
from synthetic.damage import shifted_block_time
from synthetic.described import mp4_edits
from synthetic.described.faults import (
    BadBytes,
    CutOff,
    Fault,
    Fill,
    LostPackets,
    Overwritten,
    PacketFault,
    Retimed,
    WrongLength,
)
from synthetic.described.packets import Packet, Packets, packets_of
from synthetic.described.transport import transport_packets
from synthetic.errors import BadRecipe
from synthetic.tools import Tools

_FLIP_EVERY = 16
_PATTERNS = {"zeros": b"\0", "ones": b"\xff", "escapes": b"\xff\0\0\3"}
_NO_PACKETS = Packets("", (), ())
_PES_START = re.compile(rb"\x00\x00\x01[\xbd\xc0-\xef\xfd]")
_PES_HEADER_REACH = 32


def damage_file(
    file: Path, faults: Sequence[Fault], tools: Tools, kinds: Sequence[str] = ()
) -> None:
    if faults:
        needs_packets = any(isinstance(fault, PacketFault) for fault in faults)
        packets = packets_of(file, tools, kinds) if needs_packets else _NO_PACKETS
        file.write_bytes(damaged(file.read_bytes(), packets, faults))


def damaged(data: bytes, packets: Packets, faults: Iterable[Fault]) -> bytes:
    """Return `data` with the faults, or raise `BadRecipe` if one of them has no place in it."""
    draft = _Draft(data, packets)
    for fault in faults:
        draft.add(fault)
    return draft.result()


class _Draft:
    """A draft is a file that is being damaged. No byte moves until the result is asked for."""

    def __init__(self, clean: bytes, packets: Packets) -> None:
        self._clean, self._packets = clean, packets
        self._data = bytearray(clean)
        self._removed: list[range] = []
        self._mp4_moves: defaultdict[int, dict[int, int]] = defaultdict(dict)

    def add(self, fault: Fault) -> None:
        match fault:
            case Overwritten():
                self._overwrite(fault)
            case WrongLength():
                for packet in self._chosen(fault, fault.count):
                    self._write(_offsets(packet)[:4], fault.length.to_bytes(4))
            case Retimed():
                self._retime(fault)
            case LostPackets():
                self._lose(fault)
            case CutOff():
                self._removed.append(range(self._offset(fault), len(self._clean)))
            case BadBytes():
                start = int(fault.start * (len(self._clean) - 1))
                place = range(len(self._clean))[start : start + fault.size]
                if fault.fill == "removed":
                    self._removed.append(place)
                else:
                    self._fill(place, fault.fill, random.Random(fault.seed))

    def result(self) -> bytes:
        splices = [(place, b"") for place in self._removed]
        if self._mp4_moves:
            splices.append(mp4_edits.retimed(self._clean, self._mp4_moves))
        result, done = bytearray(), 0
        for place, new in sorted(splices, key=lambda splice: splice[0].start):
            if place.start >= done:
                result += self._data[done : place.start] + new
            done = max(done, place.stop)
        return bytes(result + self._data[done:])

    def _chosen(self, fault: PacketFault, count: int = 1) -> Sequence[Packet]:
        """Return the packets of a fault, which stops at the end of the track."""
        tracks = self._packets.tracks
        track = tracks[fault.track] if fault.track < len(tracks) else ()
        if fault.packet >= len(track):
            raise BadRecipe(f"track {fault.track} has no packet {fault.packet}, only {len(track)}")
        return track[fault.packet : fault.packet + count]

    def _offset(self, fault: CutOff | LostPackets) -> int:
        offsets = _offsets(self._chosen(fault)[0])
        return offsets[int(fault.start * (len(offsets) - 1))]

    def _overwrite(self, fault: Overwritten) -> None:
        chance = random.Random(fault.seed)
        rests = [_offsets(packet)[fault.spared :] for packet in self._chosen(fault, fault.count)]
        if not any(rests):
            raise BadRecipe(f"the packets have no more than the {fault.spared} bytes to be spared")
        for rest in rests:
            self._fill(rest[int(fault.start * (len(rest) - 1)) :][: fault.size], fault.fill, chance)

    def _fill(self, offsets: Sequence[int], fill: Fill, chance: random.Random) -> None:
        if fill == "flips":
            for offset in offsets[::_FLIP_EVERY]:
                self._data[offset] = self._clean[offset] ^ 1 << chance.getrandbits(3)
        elif fill == "random":
            self._write(offsets, chance.randbytes(len(offsets)))
        else:
            self._write(offsets, _PATTERNS[fill] * len(offsets))

    def _write(self, offsets: Iterable[int], new: bytes) -> None:
        for offset, byte in zip(offsets, new, strict=False):
            self._data[offset] = byte

    def _lose(self, fault: LostPackets) -> None:
        if self._packets.container != "mpegts":
            raise BadRecipe("only a transport stream can lose packets: use `dropped` or BadBytes")
        offset = self._offset(fault)
        later = [each for each in transport_packets(self._clean) if each.span.stop > offset]
        self._removed += [each.span for each in later if each.pid == later[0].pid][: fault.count]

    def _retime(self, fault: Retimed) -> None:
        chosen, container = self._chosen(fault, fault.count), self._packets.container
        if fault.by is not None:
            moves = [round(fault.by / self._packets.time_bases[fault.track])] * len(chosen)
        elif fault.packet:
            before = self._packets.tracks[fault.track][fault.packet - 1]
            # Matroska stores only the time at which a packet is shown.
            is_shown = container == "matroska"
            moves = [
                before.pts - each.pts if is_shown else before.dts - each.dts for each in chosen
            ]
        else:
            raise BadRecipe("the first packet has none before it whose time it could get")
        if container == "mov":
            self._mp4_moves[fault.track] |= dict(enumerate(moves, fault.packet))
            return
        # Packets that share a block share its time, which moves as the first of them does.
        by_block = {
            each.position: ticks for each, ticks in [*zip(chosen, moves, strict=True)][::-1]
        }
        for position, ticks in by_block.items():
            self._shift(position, ticks)

    def _shift(self, at: int, ticks: int) -> None:
        data = self._data
        match self._packets.container:
            case "matroska":
                data[at + 1 : at + 3] = shifted_block_time(data[at + 1 : at + 3], ticks)
            case "flv":
                time = int.from_bytes(data[at + 7 : at + 8] + data[at + 4 : at + 7]) + ticks
                stamp = max(time, 0).to_bytes(4)
                data[at + 4 : at + 8] = stamp[1:] + stamp[:1]
            case "mpegts" | "mpeg":
                start = next(_PES_START.finditer(self._clean, at)).start()
                pes = data[start : start + _PES_HEADER_REACH]
                shift_stamps(pes, 0, ticks)
                data[start : start + len(pes)] = pes
            case _:
                raise BadRecipe("packets can be retimed only in Matroska, MP4, TS, PS and FLV")


def _offsets(packet: Packet) -> list[int]:
    if not packet.places:
        raise BadRecipe("an empty or compressed packet cannot be damaged")
    return [offset for place in packet.places for offset in place]
