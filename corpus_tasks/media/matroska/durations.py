"""This module works out the duration that a clip declares."""

from collections.abc import Iterator, Sequence

from corpus_tasks.media.frame_choice import TrackKind
from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.clusters import Block, MatroskaCluster
from corpus_tasks.media.matroska.ebml import Id
from corpus_tasks.media.matroska.joins import ShiftedCut


def clip_duration(index: BlockIndex, declared: float, cuts: Sequence[ShiftedCut]) -> float:
    """Return the clip's duration in ticks, given the one that the source declares."""
    end = cuts[-1].cut.closing.latest - cuts[-1].shift
    blocks = index.contents(index.last_cluster).blocks
    source_end = max((block.time for block in blocks), default=index.last_cluster.time)
    # ffmpeg counts from zero and mkvmerge from the first packet.
    if declared < source_end - index.origin / 2:
        end, source_end = end - index.origin, source_end - index.origin
    surplus = declared - source_end
    if surplus <= index.slack:
        return min(max(end, 1), declared)
    lasting = [(block, until) for block, until in _sparse_blocks(index) if until > source_end]
    if any(until >= declared - index.slack for _, until in lasting):
        # A subtitle lasts that long, so only a clip that keeps it does too.
        ends = (until - c.shift for block, until in lasting for c in cuts if c.cut.keeps(block))
        return min(max([end, 1, *ends]), declared)
    # A file that promises more time than it holds, as a cut-off one does, goes on doing so.
    return min(max(end, 1) + surplus, declared)


def _sparse_blocks(index: BlockIndex) -> Iterator[tuple[Block, int]]:
    """Yield each block of a subtitle or data track, with the time at which it ends."""
    tracks = {number for number, track in index.tracks.items() if track.kind is TrackKind.SPARSE}
    if not tracks or index.segment.missing:
        return
    for cluster in _clusters_with(index, tracks):
        for block in index.contents(cluster).blocks:
            if block.track in tracks and block.element.id == Id.BLOCK_GROUP:
                yield (
                    block,
                    block.time + (index.source.field(block.element, Id.BLOCK_DURATION) or 0),
                )


def _clusters_with(index: BlockIndex, tracks: set[int]) -> Iterator[MatroskaCluster]:
    """Return the clusters that the cues name for `tracks`, or every cluster if they name none."""
    source = index.source
    offsets = {
        index.segment.element.body + (source.field(positions, Id.CUE_CLUSTER_POSITION) or 0)
        for point in (index.cues.around(0) if index.cues else ())
        for positions in source.children(point.element, Id.CUE_TRACK_POSITIONS)
        if source.field(positions, Id.CUE_TRACK) in tracks
    }
    if not offsets:
        return index.clusters(index.first_cluster.span.start)
    return filter(None, map(index.segment.cluster_at, sorted(offsets)))
