"""This module follows an H.264 decoder's reference frames (8.2.5), to predict errors at a cut.

After a gap in frame_num the decoder invents the frames just before it. The pictures of an open GOP
then name older frames by number, and whether those happen to exist differs from GOP to GOP.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from media_common import h264
from media_common.h264 import SequenceSet
from media_common.nal import Bits, BitstreamError
from media_common.picture_order import parameters

_P, _B, _I = 0, 1, 2
_LONGEST_LIST = 32


@dataclass(frozen=True, slots=True)
class _PictureSet:
    sequence: int
    bottom_order: bool
    list_lengths: tuple[int, int]
    weighted: tuple[bool, bool]  # P slices, B slices
    redundant_count: bool


class ReferenceFrames:
    """This model of a decoder counts its complaints about the frames that it holds.

    It raises `BitstreamError` on what it does not follow, such as fields and long-term frames.
    """

    def __init__(self) -> None:
        self.complaints = 0
        self._sequences: dict[int, SequenceSet] = {}
        self._picture_sets: dict[int, _PictureSet] = {}
        self._held: list[int] = []  # frame numbers, oldest first
        self._previous = -1

    def read(self, unit: bytes) -> None:
        """Take in a parameter set, or the first slice of a picture."""
        bits = Bits(unit)
        kind, is_reference = h264.read_unit_header(bits)
        if kind == h264.SPS:
            sequence = h264.read_sequence_set(bits)
            _require(sequence.reference_frames <= _LONGEST_LIST)
            self._sequences[sequence.number] = sequence
        elif kind == h264.PPS:
            number = bits.unsigned()
            self._picture_sets[number] = _picture_set(bits)
        elif kind == h264.IDR_SLICE:
            self._held, self._previous = [0], 0
        elif kind == h264.SLICE:
            self._read_slice(bits, is_reference)

    def _read_slice(self, bits: Bits, is_reference: bool) -> None:
        _first_macroblock, kind = bits.unsigned(), bits.unsigned() % 5
        picture_set = parameters(self._picture_sets, bits.unsigned())
        sequence = parameters(self._sequences, picture_set.sequence)
        number, wrap = bits.take(sequence.frame_number_width), 1 << sequence.frame_number_width
        used = [target % wrap for target in _frames_used(bits, kind, number, sequence, picture_set)]

        capacity = max(sequence.reference_frames, 1)
        skipped = 0 if number == self._previous else (number - self._previous - 1) % wrap
        for back in range(min(skipped, capacity), 0, -1):
            self._hold((number - back) % wrap, capacity, None)
        self._previous = number
        self.complaints += any(target not in self._held for target in used)
        if is_reference:
            released = (
                [(number - back) % wrap for back in _released(bits)] if bits.take(1) else None
            )
            self._hold(number, capacity, released)

    def _hold(self, number: int, capacity: int, released: list[int] | None) -> None:
        if released is None:
            released = self._held[: len(self._held) >= capacity]
        self.complaints += any(target not in self._held for target in released)
        rest = [held for held in self._held if held not in released]
        self.complaints += number in rest or len(rest) >= capacity
        self._held = [*(held for held in rest if held != number), number][-capacity:]


def _picture_set(bits: Bits) -> _PictureSet:
    sequence, _entropy_coding, bottom_order = bits.unsigned(), bits.take(1), bits.take(1)
    _require(bits.unsigned() == 0)  # slice groups
    list_lengths = bits.unsigned() + 1, bits.unsigned() + 1
    weighted = bits.take(1) == 1, bits.take(2) == 1
    _quantisers, _filter_flags = [bits.signed() for _ in range(3)], bits.take(2)
    return _PictureSet(sequence, bool(bottom_order), list_lengths, weighted, bool(bits.take(1)))


def _frames_used(
    bits: Bits, kind: int, number: int, sequence: SequenceSet, picture_set: _PictureSet
) -> Iterator[int]:
    """Yield the frame numbers that a slice header (7.3.3) names, and read on up to its marking."""
    _require(kind in (_P, _B, _I) and not (sequence.may_have_fields and bits.take(1)))
    bits.take(sequence.count_width)
    for _ in range(
        (picture_set.bottom_order and sequence.count_width > 0) + picture_set.redundant_count
    ):
        bits.unsigned()
    if kind == _I:
        return
    bits.take(kind == _B)  # direct_spatial_mv_pred_flag
    lengths = picture_set.list_lengths[: 1 + (kind == _B)]
    if bits.take(1):
        lengths = tuple(bits.unsigned() + 1 for _ in lengths)
    for _ in lengths:
        yield from _reordered(bits, number) if bits.take(1) else ()
    if picture_set.weighted[kind]:
        _skip_weights(bits, sum(lengths), sequence.has_chroma)


def _reordered(bits: Bits, number: int) -> Iterator[int]:
    while (operation := bits.unsigned()) != 3:
        _require(operation in (0, 1))
        number += (bits.unsigned() + 1) * (1 if operation else -1)
        yield number


def _skip_weights(bits: Bits, references: int, has_chroma: bool) -> None:
    fields = (2, 4) if has_chroma else (2,)
    for _denominator in fields:
        bits.unsigned()
    for _ in range(references):
        for count in fields:
            for _ in range(count * bits.take(1)):
                bits.signed()


def _released(bits: Bits) -> Iterator[int]:
    """Yield how far back each frame is that a picture marks as unused."""
    while operation := bits.unsigned():
        _require(operation == 1)
        yield bits.unsigned() + 1


def _require(followed: bool) -> None:
    if not followed:
        raise BitstreamError("it uses a part of H.264 that is not followed here")
