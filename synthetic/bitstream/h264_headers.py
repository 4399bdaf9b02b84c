"""H.264's unit header and sequence parameter set (7.3.2.1), as far as slices depend on them."""

from dataclasses import dataclass

from synthetic.bitstream.bits import Bits
from synthetic.errors import BadBitstream

SLICE, IDR_SLICE, SEI, SPS, PPS = 1, 5, 6, 7, 8

_PROFILES_WITH_CHROMA_FORMAT = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_MONOCHROME, _CHROMA_420, _CHROMA_444 = 0, 1, 3
_COUNT_IN_SLICES, _COUNT_IN_CYCLES = 0, 1
_WIDEST_FIELD = 16


@dataclass(frozen=True, slots=True)
class SequenceSet:
    number: int
    has_chroma: bool
    frame_number_width: int
    count_width: int
    """Of the picture order count. It is 0 when pictures are stored in display order."""
    reference_frames: int
    may_have_fields: bool


def read_unit_header(bits: Bits) -> tuple[int, bool]:
    """The unit's type, and whether other pictures refer to it."""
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
        raise BadBitstream("pic_order_cnt_type 1 is not supported: re-encode it with x264")
    count_width = bits.unsigned() + 4 if count_type == _COUNT_IN_SLICES else 0
    if max(frame_number_width, count_width) > _WIDEST_FIELD:
        raise BadBitstream("a sequence parameter set is damaged")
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
        raise BadBitstream("separate colour planes are not supported: re-encode it with x264")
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
