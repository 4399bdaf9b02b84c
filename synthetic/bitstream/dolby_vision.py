"""This module makes Dolby Vision's configuration record, and an RPU that changes no picture."""

from collections.abc import Iterable, Iterator

from media_common.hevc import PICTURE_DATA
from media_common.mpeg_crc import mpeg_crc32
from media_common.nal import START_CODE, NalUnit, escape
from synthetic.bitstream.bits import Field, packed, unsigned

_RECORD_BYTES = 24
_RPU_HEADER = b"\x7c\x01\x19"  # The NAL unit type 62, and the prefix of an RPU.
_FRACTION_BITS = 23
_FIRST_SLICE = 0x80
_DUAL_LAYER = (4, 7)


def record(profile: int, level: int, compatibility: int) -> tuple[bytes, bytes]:
    """Return the type and the body of the MP4 box that declares Dolby Vision."""
    version, present = [(8, 1), (8, 0)], [(1, 1), (1, profile in _DUAL_LAYER), (1, 1)]
    body = packed([*version, (7, profile), (6, level), *present, (4, compatibility)])
    return b"dvcC" if profile <= 7 else b"dvvC", body.ljust(_RECORD_BYTES, b"\0")


def with_rpus(units: Iterable[NalUnit], profile: int) -> Iterator[NalUnit]:
    """Yield the units of an HEVC stream, with an RPU after each picture's last slice."""
    rpu = NalUnit(b"\0" + START_CODE, _rpu(profile))
    in_picture = False
    for unit in units:
        is_slice = unit.body[0] >> 1 in PICTURE_DATA
        if in_picture and (not is_slice or unit.body[2] & _FIRST_SLICE):
            yield rpu
        yield unit
        in_picture = is_slice
    if in_picture:
        yield rpu


def _rpu(profile: int) -> bytes:
    has_own_colors = profile == 5
    zero = unsigned(0)
    # Each component is mapped by the polynomial 0 + 1x. The signed code for 1 is ue(v)'s for 1.
    identity = [zero, zero, (1, 0), zero, (_FRACTION_BITS, 0), unsigned(1), (_FRACTION_BITS, 0)]
    fields: list[Field] = [
        *[(6, 2), (11, 18)],  # rpu_type, rpu_format
        *[(4, not has_own_colors), (4, 0)],  # vdr_rpu_profile, vdr_rpu_level
        *[(1, 1), (1, 0)],  # vdr_seq_info_present_flag, chroma_resampling_explicit_filter_flag
        *[(2, 0), unsigned(_FRACTION_BITS)],  # coefficient_data_type, coefficient_log2_denom
        *[(2, 1), (1, has_own_colors)],  # vdr_rpu_normalized_idc, bl_video_full_range_flag
        *[unsigned(2), unsigned(2), unsigned(4)],  # The layers have 10, 10 and 12 bits.
        *[(5, 0), (1, 1)],  # There is no resampling, and no residual.
        *[(1, 0), (1, 0)],  # vdr_dm_metadata_present_flag, use_prev_vdr_rpu_flag
        *[zero] * 3,  # vdr_rpu_id, mapping_color_space, mapping_chroma_format_idc
        *[zero, (10, 0), (10, 1023)] * 3,  # Each component has two pivots.
        *[zero] * 2,  # The picture is one partition.
        *identity * 3,
    ]
    body = packed(fields)
    return escape(_RPU_HEADER + body + mpeg_crc32(body).to_bytes(4) + b"\x80")
