"""This module reads enough of H.264 (7.3.2, 7.3.3) to find and order the pictures."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from media_common.nal import Bits, BitstreamError, record_units
from media_common.picture_order import OrderCounter, PictureStart, parameters

SLICE, IDR_SLICE, SEI, SPS, PPS = 1, 5, 6, 7, 8

_PROFILES_WITH_CHROMA_FORMAT = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_MONOCHROME, _CHROMA_420, _CHROMA_444 = 0, 1, 3
_COUNT_IN_SLICES, _COUNT_IN_CYCLES = 0, 1
_WIDEST_FIELD = 16
_HEADER_BYTES = 2048  # Holds every field read here, scaling lists included.


@dataclass(frozen=True, slots=True)
class SequenceSet:
    number: int
    has_chroma: bool
    frame_number_width: int
    count_width: int
    """This is the width of the picture order count, or 0 if pictures are stored as shown."""
    reference_frames: int
    may_have_fields: bool


def parameter_sets(record: bytes) -> Iterator[bytes]:
    """Yield the parameter sets in a decoder configuration record (ISO/IEC 14496-15)."""
    sequence_sets, rest = record_units(record[6:], record[5] & 0x1F)
    yield from sequence_sets
    yield from record_units(rest[1:], int.from_bytes(rest[:1]))[0]


def allows_fields(record: bytes) -> bool:
    """Return whether a decoder configuration record lets pictures be coded as fields."""
    with suppress(BitstreamError, IndexError):
        bits = Bits(next(parameter_sets(record), b"")[:_HEADER_BYTES])
        return read_unit_header(bits)[0] == SPS and read_sequence_set(bits).may_have_fields
    return False


def read_unit_header(bits: Bits) -> tuple[int, bool]:
    """Return the unit's type, and whether other pictures refer to it."""
    is_reference = bool(bits.take(3))
    return bits.take(5), is_reference


def read_sequence_set(bits: Bits) -> SequenceSet:
    profile = bits.take(8)
    bits.take(16)  # constraint flags, level_idc
    number = bits.unsigned()
    chroma = _read_chroma_format(bits) if profile in _PROFILES_WITH_CHROMA_FORMAT else _CHROMA_420
    frame_number_width = bits.unsigned() + 4
    count_type = bits.unsigned()
    if count_type == _COUNT_IN_CYCLES:
        raise BitstreamError("pic_order_cnt_type 1 is not supported: re-encode it with x264")
    count_width = bits.unsigned() + 4 if count_type == _COUNT_IN_SLICES else 0
    if max(frame_number_width, count_width) > _WIDEST_FIELD:
        raise BitstreamError("a sequence parameter set is damaged")
    reference_frames = bits.unsigned()
    bits.take(1)  # gaps_in_frame_num_value_allowed_flag
    bits.unsigned()  # width
    bits.unsigned()  # height
    return SequenceSet(
        number=number,
        has_chroma=chroma != _MONOCHROME,
        frame_number_width=frame_number_width,
        count_width=count_width,
        reference_frames=reference_frames,
        may_have_fields=not bits.take(1),
    )


def _read_chroma_format(bits: Bits) -> int:
    chroma = bits.unsigned()
    if chroma == _CHROMA_444 and bits.take(1):
        raise BitstreamError("separate colour planes are not supported: re-encode it with x264")
    bits.unsigned()  # bit_depth_luma_minus8
    bits.unsigned()  # bit_depth_chroma_minus8
    bits.take(1)  # qpprime_y_zero_transform_bypass_flag
    if bits.take(1):  # seq_scaling_matrix_present_flag
        for index in range(12 if chroma == _CHROMA_444 else 8):
            if bits.take(1):
                _skip_scaling_list(bits, 16 if index < 6 else 64)
    return chroma


def _skip_scaling_list(bits: Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        scale = (scale + bits.signed()) % 256
        if scale == 0:
            return


class H264Parser:
    def __init__(self) -> None:
        self._sequences: dict[int, SequenceSet] = {}
        self._sequence_of: dict[int, int] = {}
        self._counter = OrderCounter()

    def read(self, unit: bytes) -> PictureStart | None:
        bits = Bits(unit[:_HEADER_BYTES])
        kind, is_reference = read_unit_header(bits)
        if kind == SPS:
            sequence = read_sequence_set(bits)
            self._sequences[sequence.number] = sequence
        elif kind == PPS:
            number = bits.unsigned()
            self._sequence_of[number] = bits.unsigned()
        elif kind in (SLICE, IDR_SLICE) and bits.unsigned() == 0:  # first_mb_in_slice
            return self._read_slice(bits, kind == IDR_SLICE, is_reference)
        return None

    def _read_slice(self, bits: Bits, is_idr: bool, is_reference: bool) -> PictureStart:
        bits.unsigned()  # slice_type
        sequence = parameters(self._sequences, parameters(self._sequence_of, bits.unsigned()))
        bits.take(sequence.frame_number_width)
        if sequence.may_have_fields and bits.take(1):  # field_pic_flag
            bits.take(1)  # bottom_field_flag
        if is_idr:
            bits.unsigned()  # idr_pic_id
        width = sequence.count_width
        if is_idr or not width:
            self._counter.restart()
        position = self._counter.position(bits.take(width), width, anchors=is_reference)
        return PictureStart(position, bytes([SEI]))
