"""This module reads enough of H.265 (7.3.2.2, 7.3.2.3, 7.3.6) to find and order the pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

from media_common.nal import Bits, record_units
from media_common.picture_order import OrderCounter, PictureStart, parameters

# These are types of NAL unit.
PICTURE_DATA = range(32)
RESTARTING = range(16, 21)  # BLA and IDR.
_SLICES = range(22)
_LEADING = range(6, 10)
_UNREFERENCED = range(0, 15, 2)
_RANDOM_ACCESS = range(16, 24)
_BLA, _CRA = 16, 21
_IDR = (19, 20)
_SPS, _PPS, _END_OF_SEQUENCE, _PREFIX_SEI = 33, 34, 36, 39
_PROFILE_BITS, _LEVEL_BITS = 88, 8
_HEADER_BYTES = 512  # Holds every field read here.


@dataclass(frozen=True, slots=True)
class _Sequence:
    count_width: int
    colour_plane_bits: int


@dataclass(frozen=True, slots=True)
class _PictureSet:
    sequence: int
    output_flag_bits: int
    extra_bits: int


class HevcParser:
    def __init__(self) -> None:
        self._sequences: dict[int, _Sequence] = {}
        self._picture_sets: dict[int, _PictureSet] = {}
        self._counter = OrderCounter()

    def read(self, unit: bytes) -> PictureStart | None:
        bits = Bits(unit[:_HEADER_BYTES])
        kind, layer, temporal_id_plus1 = bits.take(7), bits.take(6), bits.take(3)
        if layer:
            return None
        if kind == _SPS:
            self._read_sequence(bits)
        elif kind == _PPS:
            number, sequence = bits.unsigned(), bits.unsigned()
            bits.take(1)  # dependent_slice_segments_enabled_flag
            self._picture_sets[number] = _PictureSet(sequence, bits.take(1), bits.take(3))
        elif kind == _END_OF_SEQUENCE:
            self._counter.restart()
        elif kind in _SLICES and bits.take(1):  # first_slice_segment_in_pic_flag
            return self._read_slice(bits, kind, temporal_id_plus1)
        return None

    def _read_sequence(self, bits: Bits) -> None:
        bits.take(4)  # sps_video_parameter_set_id
        sub_layers = bits.take(3)
        bits.take(1)  # sps_temporal_id_nesting_flag
        _skip_profile_tier_level(bits, sub_layers)
        number = bits.unsigned()
        separate_planes = bits.unsigned() == 3 and bits.take(1)
        bits.unsigned()  # width
        bits.unsigned()  # height
        for _ in range(4 * bits.take(1)):  # conformance window
            bits.unsigned()
        bits.unsigned()  # bit_depth_luma_minus8
        bits.unsigned()  # bit_depth_chroma_minus8
        self._sequences[number] = _Sequence(bits.unsigned() + 4, 2 if separate_planes else 0)

    def _read_slice(self, bits: Bits, kind: int, temporal_id_plus1: int) -> PictureStart:
        if kind in _RANDOM_ACCESS:
            bits.take(1)  # no_output_of_prior_pics_flag
        picture_set = parameters(self._picture_sets, bits.unsigned())
        sequence = parameters(self._sequences, picture_set.sequence)
        bits.take(picture_set.extra_bits)
        bits.unsigned()  # slice_type
        bits.take(picture_set.output_flag_bits + sequence.colour_plane_bits)
        if kind in RESTARTING:
            self._counter.restart()
        width = 0 if kind in _IDR else sequence.count_width
        anchors = temporal_id_plus1 == 1 and kind not in _LEADING and kind not in _UNREFERENCED
        position = self._counter.position(bits.take(width), width, anchors=anchors)
        # An SEI may not sit in a lower temporal layer than its picture.
        return PictureStart(position, bytes([_PREFIX_SEI << 1, temporal_id_plus1]))


def parameter_sets(record: bytes) -> Iterator[bytes]:
    """Yield the parameter sets in a decoder configuration record (ISO/IEC 14496-15)."""
    rest = record[23:]
    for _ in range(record[22]):
        units, rest = record_units(rest[3:], int.from_bytes(rest[1:3]))
        yield from units


def as_splice_point(header: int) -> int:
    """Return the first byte that a NAL unit gets in a keyframe which follows a join.

    An open GOP's keyframe counts on from the pictures before it. Relabelled from CRA to BLA, as
    H.265 provides for splicing, it starts afresh. Any other unit stays as it is.
    """
    return header & 0x81 | _BLA << 1 if header >> 1 == _CRA else header


def _skip_profile_tier_level(bits: Bits, sub_layers: int) -> None:
    bits.take(_PROFILE_BITS + _LEVEL_BITS)
    sizes = [_PROFILE_BITS * bits.take(1) + _LEVEL_BITS * bits.take(1) for _ in range(sub_layers)]
    if sub_layers:
        bits.take(2 * (8 - sub_layers) + sum(sizes))
