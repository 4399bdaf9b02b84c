"""This module predicts whether a decoder accepts pictures that follow a join and do not reset it.

Each picture is given by the first bytes of its NAL units, up to its first slice. The checks raise
`BitstreamError` on a stream that they cannot follow.
"""

from collections.abc import Sequence

from media_common import h264
from media_common.h264_references import ReferenceFrames
from media_common.nal import Bits, BitstreamError
from media_common.picture_order import Parser


def runs_forward(parser: Parser, old: Sequence[bytes], key: Sequence[bytes]) -> bool:
    """Return whether the picture `key` is numbered as if it were shown after all of `old`."""
    positions = [start.position for start in map(parser.read, [*old, *key]) if start]
    return all(position < positions[-1] for position in positions[:-1])


def numbers_follow(last: Sequence[bytes], key: Sequence[bytes]) -> bool:
    """Return whether the H.264 picture `key` has the frame number that is due after `last`.

    Otherwise a decoder invents the frames between them, and ffmpeg forgets those early.
    """
    sets = [bits for bits in map(Bits, key) if h264.read_unit_header(bits)[0] == h264.SPS]
    if not (sets and last):
        raise BitstreamError("a picture has no parameter sets or no slice")
    width = h264.read_sequence_set(sets[0]).frame_number_width

    def numbered(picture: Sequence[bytes]) -> tuple[int, bool]:
        bits = Bits(picture[-1])
        _, is_reference = h264.read_unit_header(bits)
        _first_macroblock, _kind, _picture_set = (bits.unsigned() for _ in range(3))
        return bits.take(width), is_reference

    return sum(numbered(last)) % (1 << width) == numbered(key)[0]


def finds_references(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    """Return whether an H.264 decoder holds every frame that `new` names, after reading `old`."""
    frames = ReferenceFrames()
    for unit in old:
        frames.read(unit)
    frames.complaints = 0  # So far they only show that the frames before these are not known.
    for unit in new:
        frames.read(unit)
    return not frames.complaints
