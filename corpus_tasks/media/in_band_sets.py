"""This module finds the earlier keyframes whose parameter sets a window of H.264 or HEVC needs.

In Matroska and MP4 the header holds the parameter sets, but a keyframe may bring others, which
stay in force. A clip keeps that keyframe as a window of its own, so that no frame is edited.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.frame_choice import ROUNDING, moment_at
from corpus_tasks.model.windows import Window, merged
from media_common import h264, hevc

_UNITS_BEFORE_SLICE = 32
_LONGEST_SET = 4096

_Sets = Mapping[int, frozenset[bytes]]  # by the type of their NAL units


@dataclass(frozen=True, slots=True)
class NalFormat:
    """How one codec's NAL units and decoder configuration record are read."""

    length_size_at: int  # in the record
    record_sets: Callable[[bytes], Iterator[bytes]]
    type_of: Callable[[int], int]  # from the first byte of a unit
    set_types: tuple[int, ...]
    slice_types: range


AVC = NalFormat(4, h264.parameter_sets, lambda byte: byte & 0x1F, (7, 8), range(1, 6))
HEVC = NalFormat(21, hevc.parameter_sets, lambda byte: byte >> 1, (32, 33, 34), hevc.PICTURE_DATA)


class Keyframe(NamedTuple):
    """A keyframe's time in the sample, and its place in the file."""

    seconds: float
    payload: range


@dataclass(frozen=True, slots=True)
class NalTrack:
    """A track of length-prefixed NAL units. Its keyframes are read only as far as needed."""

    codec: NalFormat
    record: bytes
    keyframes: Iterable[Keyframe]


def with_parameter_sets(
    file: FileReader, tracks: Iterable[NalTrack], windows: Sequence[Window]
) -> Sequence[Window]:
    """Return `windows`, and a moment at each keyframe whose parameter sets they depend on."""
    readable = (track for track in tracks if len(track.record) > track.codec.length_size_at + 1)
    times = [time for track in readable for time in _needed_keyframes(file, track, windows)]
    # Rounding must not move the start past the keyframe.
    moments = [moment_at(max(math.floor(time / ROUNDING + 1e-6), 0) * ROUNDING) for time in times]
    return merged([*windows, *moments]) if moments else windows


def _needed_keyframes(
    file: FileReader, track: NalTrack, windows: Sequence[Window]
) -> Iterator[float]:
    in_clip = dict(_by_type(track.codec, track.codec.record_sets(track.record)))
    latest: dict[int, tuple[float, _Sets]] = {}  # by type, the keyframe that brought it last
    upcoming = deque(windows)
    for key, following in pairwise(chain(track.keyframes, [Keyframe(math.inf, range(0))])):
        while upcoming and upcoming[0].end <= key.seconds:
            upcoming.popleft()
        if not upcoming:
            return
        own = _by_type(track.codec, _sets_in(file, track, key.payload))
        latest |= dict.fromkeys(own, (key.seconds, own))
        if upcoming[0].start + ROUNDING < following.seconds:
            in_clip |= own
            for kind, (seconds, sets) in latest.items():
                if not sets[kind] <= in_clip.get(kind, frozenset()):
                    in_clip[kind] = sets[kind]
                    yield seconds


def _sets_in(file: FileReader, track: NalTrack, payload: range) -> Iterator[bytes]:
    """Yield the parameter sets that come before a frame's first slice."""
    codec = track.codec
    width = (track.record[codec.length_size_at] & 3) + 1
    for _ in range(_UNITS_BEFORE_SLICE):
        head = file.read(payload.start, min(len(payload), width + 1))
        if len(head) <= width or (kind := codec.type_of(head[width])) in codec.slice_types:
            return
        size = int.from_bytes(head[:width])
        if kind in codec.set_types and size <= min(len(payload) - width, _LONGEST_SET):
            yield file.read(payload.start + width, size)
        payload = payload[width + size :]


def _by_type(codec: NalFormat, units: Iterable[bytes]) -> _Sets:
    found: dict[int, frozenset[bytes]] = {}
    for unit in filter(None, units):
        kind = codec.type_of(unit[0])
        found[kind] = found.get(kind, frozenset()) | {unit.rstrip(b"\0")}
    return found
