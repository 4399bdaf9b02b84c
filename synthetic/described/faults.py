"""These closed values describe damage, to any track of any container unless they say otherwise.

Tracks count from 0, and so do a track's packets, in the order in which they are stored. Every place
is one in the undamaged file, so no fault moves another.
"""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Literal, cast

from synthetic.damage import Damage
from synthetic.described.closed import Between, ByKind, Closed
from synthetic.described.words import LONGEST, MOST_TRACKS, PacketNumber, Portion, Seed
from synthetic.options import Options
from synthetic.tools import Tools

Fill = Literal["random", "zeros", "ones", "flips", "escapes"]
"""`flips` turns one bit in every 16 bytes, and `escapes` repeats FF 00 00 03."""
_Count = Annotated[int, Between(1, 1000)]
_Size = Annotated[int, Between(1, 1 << 24)]


@dataclass(frozen=True, repr=False)
class BaseFault(Closed, Damage):
    """A fault is also a `Damage`, so that `Damaged` can apply it to the file of any recipe."""

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        from synthetic.described.damaging import damage_file  # It imports this module.

        damage_file(file, [cast(Fault, self)], tools)


@dataclass(frozen=True, repr=False)
class PacketFault(BaseFault):
    """This is damage that begins in one packet of one track."""

    track: Annotated[int, Between(0, MOST_TRACKS - 1)] = 0
    packet: PacketNumber = 1


@dataclass(frozen=True, repr=False, kw_only=True)
class Overwritten(PacketFault):
    """This fault overwrites a part of each of `count` packets."""

    kind: Literal["overwritten"] = "overwritten"
    count: _Count = 1
    spared: Annotated[int, Between(0, 1 << 20)] = 8
    """So many bytes at the start of the packet stay. `start` is a portion of the rest."""
    start: Portion = 0
    size: _Size | None = None
    """The damage is so many bytes long, and by default reaches the packet's end."""
    fill: Fill = "random"
    seed: Seed = 0


@dataclass(frozen=True, repr=False, kw_only=True)
class WrongLength(PacketFault):
    """This fault sets the first four bytes of `count` packets, where a NAL unit has its length."""

    kind: Literal["wrong_length"] = "wrong_length"
    count: _Count = 1
    length: Annotated[int, Between(0, (1 << 32) - 1)] = 1 << 30


@dataclass(frozen=True, repr=False, kw_only=True)
class Retimed(PacketFault):
    """This fault moves `count` packets in time, in Matroska, TS, PS, FLV, or unfragmented MP4."""

    kind: Literal["retimed"] = "retimed"
    count: Annotated[int, Between(1, 1 << 24)] = 1
    by: Annotated[float, Between(-LONGEST, LONGEST)] | None = None
    """The packets move by these seconds. By default they get the time of the packet before them."""


@dataclass(frozen=True, repr=False, kw_only=True)
class LostPackets(PacketFault):
    """This fault removes `count` of a track's 188-byte packets from a transport stream."""

    kind: Literal["lost_packets"] = "lost_packets"
    start: Portion = 0.5
    """The first to go is the one that holds this portion of the frame."""
    count: _Count = 1


@dataclass(frozen=True, repr=False, kw_only=True)
class CutOff(PacketFault):
    """This fault ends the file within a packet. An MP4 whose index is at the end loses it."""

    kind: Literal["cut_off"] = "cut_off"
    start: Portion = 0.5


@dataclass(frozen=True, repr=False)
class BadBytes(BaseFault):
    """This fault overwrites or removes bytes whatever they hold, the container's own too."""

    start: Portion = 0.5
    """This is a portion of the file's size."""
    size: _Size = 64
    _: KW_ONLY
    kind: Literal["bad_bytes"] = "bad_bytes"
    fill: Literal[Fill, "removed"] = "random"
    seed: Seed = 0


Fault = Annotated[Overwritten | WrongLength | Retimed | LostPackets | CutOff | BadBytes, ByKind()]
