"""Just enough of H.264's syntax (7.3.2.2, 7.3.3) to find and order the pictures."""

from synthetic.bitstream.bits import Bits
from synthetic.bitstream.h264_headers import (
    IDR_SLICE,
    PPS,
    SEI,
    SLICE,
    SPS,
    SequenceSet,
    read_sequence_set,
    read_unit_header,
)
from synthetic.bitstream.order import OrderCounter, PictureStart, parameters

_HEADER_BYTES = 2048  # Holds every field read here, scaling lists included.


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
