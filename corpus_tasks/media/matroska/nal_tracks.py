"""This module lists the keyframes of a file's H.264 and HEVC tracks.

Muxers start a cluster at each keyframe unless clusters would be tiny. So only the first blocks of
each cluster are read, which costs a few small reads for each.
"""

from collections.abc import Iterator

from corpus_tasks.media.in_band_sets import AVC, HEVC, Keyframe, NalTrack
from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.clusters import read_block

_CODECS = {b"V_MPEG4/ISO/AVC": AVC, b"V_MPEGH/ISO/HEVC": HEVC}
# Blocks are read up to the track's first one, and on to this far into the cluster.
_CLUSTER_HEAD_BYTES = 8 << 10


def nal_tracks(index: BlockIndex) -> Iterator[NalTrack]:
    """Yield each such track whose frames are stored as they are."""
    for number, track in index.tracks.items():
        if track.codec in _CODECS and track.stripped == b"":
            yield NalTrack(_CODECS[track.codec], track.codec_private, _keyframes(index, number))


def _keyframes(index: BlockIndex, track: int) -> Iterator[Keyframe]:
    for cluster in index.clusters(index.first_cluster.span.start):
        for child in index.source.children(cluster.element):
            block = read_block(index.source, child, cluster.time)
            if not block or block.track != track:
                continue
            if block.keyframe:
                yield Keyframe((block.time - index.origin) / index.ticks_per_second, block.payload)
            if child.end - cluster.span.start > _CLUSTER_HEAD_BYTES:
                break
