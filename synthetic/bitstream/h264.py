"""Just enough of H.264's syntax (7.3.2.1, 7.3.2.2, 7.3.3) to find and order the pictures."""

from dataclasses import dataclass

from synthetic.bitstream.bits import Bits
from synthetic.bitstream.order import OrderCounter, PictureStart, parameters
from synthetic.errors import BadBitstream

_SLICE, _IDR_SLICE, _SEI, _SPS, _PPS = 1, 5, 6, 7, 8
_PROFILES_WITH_CHROMA_FORMAT = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_HEADER_BYTES = 2048  # Holds every field read here, scaling lists included.
_COUNT_IN_SLICES, _COUNT_IN_CYCLES = 0, 1


@dataclass(frozen=True, slots=True)
class _Sequence:
    frame_number_width: int
    count_width: int | None
    """None when pictures are stored in display order."""
    may_have_fields: bool


class H264Parser:
    def __init__(self) -> None:
        self._sequences: dict[int, _Sequence] = {}
        self._sequence_of: dict[int, int] = {}
        self._counter = OrderCounter()

    def read(self, unit: bytes) -> PictureStart | None:
        bits = Bits(unit[:_HEADER_BYTES])
        is_reference, kind = bool(bits.take(3)), bits.take(5)
        if kind == _SPS:
            self._read_sequence(bits)
        elif kind == _PPS:
            number = bits.unsigned()
            self._sequence_of[number] = bits.unsigned()
        elif kind in (_SLICE, _IDR_SLICE) and bits.unsigned() == 0:  # first_mb_in_slice
            return self._read_slice(bits, kind == _IDR_SLICE, is_reference)
        return None

    def _read_sequence(self, bits: Bits) -> None:
        profile = bits.take(8)
        bits.take(16)  # constraint flags, level_idc
        number = bits.unsigned()
        if profile in _PROFILES_WITH_CHROMA_FORMAT:
            _skip_chroma_format(bits)
        frame_number_width = bits.unsigned() + 4
        count_type = bits.unsigned()
        if count_type == _COUNT_IN_CYCLES:
            raise BadBitstream("pic_order_cnt_type 1 is not supported: re-encode it with x264")
        count_width = bits.unsigned() + 4 if count_type == _COUNT_IN_SLICES else None
        bits.unsigned()  # max_num_ref_frames
        bits.take(1)  # gaps_in_frame_num_value_allowed_flag
        bits.unsigned()  # width
        bits.unsigned()  # height
        self._sequences[number] = _Sequence(frame_number_width, count_width, not bits.take(1))

    def _read_slice(self, bits: Bits, is_idr: bool, is_reference: bool) -> PictureStart:
        bits.unsigned()  # slice_type
        sequence = parameters(self._sequences, parameters(self._sequence_of, bits.unsigned()))
        bits.take(sequence.frame_number_width)
        if sequence.may_have_fields and bits.take(1):  # field_pic_flag
            bits.take(1)  # bottom_field_flag
        if is_idr:
            bits.unsigned()  # idr_pic_id
        if is_idr or sequence.count_width is None:
            self._counter.restart()
        width = sequence.count_width or 0
        position = self._counter.position(bits.take(width), width, anchors=is_reference)
        return PictureStart(position, bytes([_SEI]))


def _skip_chroma_format(bits: Bits) -> None:
    is_444 = bits.unsigned() == 3
    if is_444 and bits.take(1):
        raise BadBitstream("separate colour planes are not supported: re-encode it with x264")
    bits.unsigned()  # bit_depth_luma_minus8
    bits.unsigned()  # bit_depth_chroma_minus8
    bits.take(1)  # qpprime_y_zero_transform_bypass_flag
    if bits.take(1):  # seq_scaling_matrix_present_flag
        for index in range(12 if is_444 else 8):
            if bits.take(1):
                _skip_scaling_list(bits, 16 if index < 6 else 64)


def _skip_scaling_list(bits: Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        scale = (scale + bits.signed()) % 256
        if scale == 0:
            return
