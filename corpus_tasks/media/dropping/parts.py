"""This module says what a part of a file is, and what a dropper does with parts."""

from collections.abc import Callable, Hashable, Iterator, Set
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple


class PartKind(StrEnum):
    """A kind of part that a file can do without."""

    TRACK = "track"
    ATTACHMENT = "attachment"
    CHAPTERS = "chapters"
    TAGS = "tags"
    FILLER = "filler"  # padding, indexes, and bytes that belong to nothing
    PACKET = "packet"


class Part(NamedTuple):
    """One thing that can be dropped from a file."""

    kind: PartKind
    key: Hashable  # by which its dropper finds it again, such as its offset
    size: int  # of a track, without its packets
    track: int | None = None  # the dropper's number for a track, or for a packet's track
    keyframe: bool = True
    name: str = ""  # for people, of a part that holds tags


@dataclass(frozen=True, slots=True)
class Dropper:
    """A way to list a file's parts, and to write the file without some of them.

    Tracks are listed in the file's order, and each track's packets in the order of decoding. A
    track takes its packets with it. Both functions raise `CannotCut` on what they do not
    understand. The target has a plain name, in a folder of its own that also takes temporary files.
    """

    parts: Callable[[Path], Iterator[Part]]
    write_without: Callable[[Path, Set[Part], Path], None]


def keys_of(parts: Set[Part]) -> set[Hashable]:
    return {part.key for part in parts}


def tracks_of(parts: Set[Part]) -> set[int | None]:
    """Return the numbers of the whole tracks among these parts."""
    return {part.track for part in parts if part.kind is PartKind.TRACK}
