"""This module damages the bytes of a finished file, because a muxer would repair the damage.

Damage to packets needs Matroska, where ffprobe gives the position of each block. To have it in
another container, `Remux` the damaged file. No damage moves a byte, so any number can be combined.
"""

import json
import os
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from synthetic.builder import Builder, Recipe, require_dataclass
from synthetic.errors import BadRecipe
from synthetic.options import MIDDLE, Options, Share, Time
from synthetic.tools import Tools

_BLOCK_HEADER = 4  # A one-byte track number, a two-byte timestamp, and flags.
_IN_CLUSTER = range(-(1 << 15), 1 << 15)
_NAL_LENGTH = 4
_HEADER_REACH = 64 * 1024
_LAST_TENTH = Share(0.9)


class Damage(ABC):
    """A damage is one change to a file. A subclass is a frozen dataclass."""

    __slots__ = ()

    @abstractmethod
    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        """Change `file` in place, or raise `BadRecipe`. Never do nothing."""


@dataclass(frozen=True, slots=True)
class Damaged(Recipe):
    """This recipe is `source` with each damage applied in turn."""

    source: Recipe
    damage: tuple[Damage, ...]

    def __post_init__(self) -> None:
        for damage in self.damage:
            require_dataclass(damage)

    @property
    def extension(self) -> str:
        return self.source.extension

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        shutil.copyfile(builder.build(self.source, options), target)
        for damage in self.damage:
            damage.apply(target, builder.tools, options)


@dataclass(frozen=True, slots=True)
class BrokenSlice(Damage):
    """This damage makes an H.264 picture's data stop halfway: "error while decoding MB"."""

    at: Time = MIDDLE

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        second = options.second(self.at)
        # Some damage decodes without complaint, so ask the decoder, and undo what it accepts.
        for block in _blocks(file, tools, "v", second):
            lost = block.size // 2
            offset = block.payload + block.size - lost
            intact = _swap(file, offset, bytes(lost))
            errors = tools.decoder_errors("-ss", int(second), "-t", 2, "-i", file, "-an")
            if "error while decoding MB" in errors:
                return
            _swap(file, offset, intact)
        raise BadRecipe(f"no slice at {second:g} s could be broken: the video must be H.264")


@dataclass(frozen=True, slots=True)
class BadNalLength(Damage):
    """This damage makes a video packet claim to be larger than it is: "Invalid NAL unit size"."""

    at: Time = MIDDLE

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        blocks = _blocks(file, tools, "v", options.second(self.at))
        # The smallest picture is one that no other refers to, so that no other error follows.
        smallest = min(blocks[:4], key=lambda block: block.size)
        _swap(file, smallest.payload, (1 << 30).to_bytes(_NAL_LENGTH))


@dataclass(frozen=True, slots=True)
class BrokenAudio(Damage):
    """This damage leaves an audio frame its header, and puts nonsense after it."""

    at: Time = MIDDLE

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        block = _blocks(file, tools, "a", options.second(self.at))[0]
        header = 8
        _swap(file, block.payload + header, b"\xff" * (block.size - header))


@dataclass(frozen=True, slots=True)
class RepeatedVideoTimestamps(Damage):
    """This damage gives `packets` video packets in a row one timestamp."""

    at: Time = MIDDLE
    packets: int = 2

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        _share_timestamp(file, _blocks(file, tools, "v", options.second(self.at)), self.packets)


@dataclass(frozen=True, slots=True)
class RepeatedAudioTimestamps(Damage):
    """This damage gives `packets` audio packets in a row one timestamp."""

    at: Time = MIDDLE
    packets: int = 2

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        _share_timestamp(file, _blocks(file, tools, "a", options.second(self.at)), self.packets)


@dataclass(frozen=True, slots=True)
class Truncated(Damage):
    """This damage cuts off any file, as a stopped download does. It comes last in a list."""

    at: Time = _LAST_TENTH
    """The cut falls at this share of the bytes, which is near this time."""

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        kept = options.second(self.at) / options.seconds
        if kept == 1:
            raise BadRecipe("a cut at the very end removes nothing: give an earlier time")
        os.truncate(file, int(file.stat().st_size * kept))


@dataclass(frozen=True, slots=True)
class HeaderEdit(Damage):
    """This damage replaces the header's first `old` by `new`, a value that no muxer accepts."""

    old: bytes
    new: bytes

    def apply(self, file: Path, tools: Tools, options: Options) -> None:
        with file.open("rb") as stream:
            offset = stream.read(_HEADER_REACH).find(self.old)
        if offset < 0 or len(self.old) != len(self.new):
            raise BadRecipe(f"{self.old!r} must be in the header, and as long as {self.new!r}")
        _swap(file, offset, self.new)


@dataclass(frozen=True, slots=True)
class _Block:
    offset: int
    size: int
    timestamp: int  # In the unit of the file's blocks, which is finer if it has only audio.

    @property
    def payload(self) -> int:
        return self.offset + _BLOCK_HEADER


def _blocks(file: Path, tools: Tools, kind: str, second: float) -> list[_Block]:
    """Return about a second of the first `kind` track's blocks from `second` on, as stored.

    Video keyframes are left out, so that a damaged file can still be opened and cut anywhere.
    """
    entries = "packet=pos,size,pts,pts_time,flags:format=format_name"
    window = f"{max(second - 1, 0)}%{second + 1}"
    selection = ("-select_streams", f"{kind}:0", "-read_intervals", window)
    found = json.loads(tools.ffprobe(*selection, "-show_entries", entries, "-of", "json", file))
    if "matroska" not in found["format"]["format_name"]:
        raise BadRecipe("only Matroska packets can be damaged: damage first, then Remux")
    packets = [
        packet
        for packet in found.get("packets", ())
        if float(packet["pts_time"]) >= second and (kind == "a" or "K" not in packet["flags"])
    ]
    blocks = [_Block(int(each["pos"]), int(each["size"]), each["pts"]) for each in packets]
    if not blocks:
        raise BadRecipe(
            f"there is nothing to damage at {second:g} s: the track is missing or has ended"
        )
    if len({block.offset for block in blocks}) < len(blocks):
        raise BadRecipe("laced audio cannot be damaged: use Matroska(lacing=False)")
    return blocks


def _share_timestamp(file: Path, blocks: list[_Block], count: int) -> None:
    if not 2 <= count <= len(blocks):
        raise BadRecipe(f"from 2 to {len(blocks)} packets can share a timestamp here, not {count}")
    first, *followers = blocks[:count]
    for block in followers:
        stored = _swap(file, block.offset + 1, bytes(2))
        _swap(file, block.offset + 1, shifted_block_time(stored, first.timestamp - block.timestamp))


def shifted_block_time(stored: bytes | bytearray, ticks: int) -> bytes:
    """Return a Matroska block's timestamp, moved. It counts from the block's own cluster."""
    shifted = int.from_bytes(stored, signed=True) + ticks
    if shifted not in _IN_CLUSTER:
        raise BadRecipe("the packets are too far apart: give fewer, or move them less")
    return shifted.to_bytes(2, signed=True)


def _swap(file: Path, offset: int, new: bytes) -> bytes:
    """Write `new` at `offset`, and return what was there."""
    with file.open("r+b") as stream:
        stream.seek(offset)
        old = stream.read(len(new))
        stream.seek(offset)
        stream.write(new)
    return old
