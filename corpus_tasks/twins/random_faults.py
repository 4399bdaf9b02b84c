"""Draws seeded faults that have a place in one draft."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from corpus_tasks.twins.errors_seen import Errors
from synthetic import BadBytes, CutOff, LostPackets, MediaFile, Overwritten, WrongLength
from synthetic.described.faults import Fault, Fill
from synthetic.described.media_file import TRANSPORT

_FILLS: tuple[Fill, ...] = ("random", "random", "random", "zeros", "ones", "flips", "escapes")
_SPARED = (0, 2, 4, 5, 6, 8, 8, 16, 32)
_SIZES = (1, 2, 4, 16, 64, None, None)
_WRONG_LENGTHS = (0, 1, 7, 1 << 30, (1 << 32) - 1)
# Damage to the very first packets changes what a file is taken to hold.
_FIRST_PACKET = 2
# A cut falls in the last part of a track, and all other faults before it.
_CUT_FROM = 0.6


@dataclass
class RandomFaults:
    """A source of faults, which gives the same ones for the same draft."""

    recipe: MediaFile
    packets: Mapping[int, int]  # how many each audio and video track has, if it has any
    is_cut_off: bool = False
    _chance: random.Random = field(default_factory=lambda: random.Random(0))

    def tracks_named_in(self, errors: Errors) -> list[int]:
        """Return the first track of each codec that the errors name, or else of every codec."""
        firsts = {self.recipe.tracks[track].codec: track for track in reversed([*self.packets])}
        named = [track for codec, track in firsts.items() if any(f"[{codec}" in e for e in errors)]
        return sorted(named or firsts.values())

    def seed(self) -> int:
        return self._chance.randrange(1 << 16)

    def cut(self) -> CutOff:
        track = self._chance.choice(self.tracks_named_in(Errors()))
        count = self.packets[track]
        packet = self._chance.randrange(int(count * _CUT_FROM), count)
        return CutOff(track, packet, start=self._portion() or 0.5)

    def in_track(self, track: int) -> Fault:
        chance, count = self._chance, self.packets[track]
        end = max(int(count * _CUT_FROM) if self.is_cut_off else count, 1)
        packet, draw = chance.randrange(min(_FIRST_PACKET, end - 1), end), chance.random()
        is_transport = self.recipe.container in TRANSPORT
        if draw < 0.3 and is_transport:
            return LostPackets(track, packet, start=self._portion(), count=chance.choice((1, 2, 5)))
        if draw < 0.05 and self.recipe.tracks[track].codec in ("h264", "hevc"):
            return WrongLength(track, packet, length=chance.choice(_WRONG_LENGTHS))
        if draw > 0.95:
            start, size = round(chance.uniform(0.3, 0.9), 3), chance.choice((4, 64, 512))
            return BadBytes(start, size, fill=chance.choice(_FILLS), seed=self.seed())
        return Overwritten(
            track,
            packet,
            spared=chance.choice(_SPARED),
            start=chance.choice((0, self._portion())),
            size=chance.choice(_SIZES),
            fill=chance.choice(_FILLS),
            seed=self.seed(),
        )

    def _portion(self) -> float:
        return self._chance.randrange(100) / 100
