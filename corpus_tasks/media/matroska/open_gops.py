"""This module predicts whether a decoder will accept a keyframe where a cut puts it.

A keyframe that opens a closed GOP resets the decoder, so it goes anywhere. In an open GOP of H.264
or HEVC it does not: pictures go on being numbered, modulo a power of two, so after a cut they may
seem to run backwards, or name frames that are not there. Payloads are never edited, so the only
cure is to cut elsewhere. A stream that cannot be read here is taken to decode.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from corpus_tasks.media.decoder_checks import finds_references, runs_forward
from corpus_tasks.media.matroska.block_index import BlockIndex, TrackEntry
from corpus_tasks.media.matroska.clusters import Block
from corpus_tasks.media.matroska.cuts import PICTURES_AT_EDGE, CutEnd, CutStart
from corpus_tasks.media.matroska.ebml import EbmlFile
from media_common import h264, hevc
from media_common.nal import BitstreamError
from media_common.picture_order import Parser

_HEADER_BYTES = 512
_UNITS_BEFORE_SLICE = 32


@dataclass(frozen=True, slots=True)
class _Codec:
    length_size_at: int  # in the decoder configuration record of ISO/IEC 14496-15
    parameter_sets: Callable[[bytes], Iterator[bytes]]
    is_slice: Callable[[int], bool]  # from the first byte of a NAL unit
    resets: Callable[[int], bool]
    parser: Callable[[], Parser]
    marks_references: bool


def opens_cleanly(index: BlockIndex, before: CutEnd | None, opening: CutStart) -> bool:
    """Return whether the video decodes from `opening` on, when it follows `before` in the clip."""
    keyframes = filter(index.is_video, opening.first.values())
    return all(
        _decodes_cleanly(index, before.last.get(key.track, ()) if before else (), key, opening)
        for key in keyframes
    )


def _decodes_cleanly(
    index: BlockIndex, tail: Sequence[Block], keyframe: Block, opening: CutStart
) -> bool:
    track = index.track(keyframe.track)
    codec, record = _CODECS.get(track.codec), track.codec_private
    if not codec or track.stripped is None or len(record) <= codec.length_size_at + 1:
        return True

    def units(blocks: Iterable[Block]) -> list[bytes]:
        return [u for block in blocks for u in _units(index.source, block, track, codec)]

    if not (key := units([keyframe])) or codec.resets(key[-1][0]):
        return True
    nearby = index.blocks(keyframe.time, keyframe.time)
    following = (b for b in nearby if b.track == keyframe.track and opening.admits(b))
    old = [*codec.parameter_sets(record), *units(tail)]
    try:
        return runs_forward(codec.parser(), old, key) and (
            not codec.marks_references
            or finds_references(old, units(islice(following, PICTURES_AT_EDGE)))
        )
    except BitstreamError:
        return True


def _units(source: EbmlFile, block: Block, track: TrackEntry, codec: _Codec) -> Iterator[bytes]:
    """Yield the first bytes of each of a picture's NAL units, up to its first slice."""
    length_size = (track.codec_private[codec.length_size_at] & 3) + 1
    stripped, rest = track.stripped or b"", block.payload
    for _ in range(_UNITS_BEFORE_SLICE):
        head = stripped + source.read(rest.start, min(len(rest), length_size + _HEADER_BYTES))
        end = length_size + int.from_bytes(head[:length_size])
        if not (unit := head[length_size:end]):
            return
        yield unit
        if codec.is_slice(unit[0]):
            return
        stripped, rest = stripped[end:], rest[max(end - len(stripped), 0) :]


_CODECS = {
    b"V_MPEG4/ISO/AVC": _Codec(
        length_size_at=4,
        parameter_sets=h264.parameter_sets,
        is_slice=lambda byte: byte & 0x1F in (h264.SLICE, h264.IDR_SLICE),
        resets=lambda byte: byte & 0x1F == h264.IDR_SLICE,
        parser=h264.H264Parser,
        marks_references=True,
    ),
    b"V_MPEGH/ISO/HEVC": _Codec(
        length_size_at=21,
        parameter_sets=hevc.parameter_sets,
        is_slice=lambda byte: byte >> 1 in hevc.PICTURE_DATA,
        resets=lambda byte: byte >> 1 in hevc.RESTARTING,
        parser=hevc.HevcParser,
        marks_references=False,
    ),
}
