"""This module rewrites seek heads and cues. Right ones stay right, and wrong ones stay wrong."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.cluster_copies import ClusterCopy
from corpus_tasks.media.matroska.cues import CuePoint, Cues
from corpus_tasks.media.matroska.ebml import Element, Id, OutputBytes, encode, with_value
from corpus_tasks.media.matroska.joins import ShiftedCut
from corpus_tasks.media.matroska.segment import Segment, seek_target


@dataclass(frozen=True, slots=True)
class PositionMap:
    """A position map leads from offsets in the source to positions in the clip's segment."""

    segment: Segment
    sources: Sequence[range]  # offsets in the source, in order
    positions: Sequence[int]  # one more than `sources`: the last is the end

    def cluster_is_gone(self, offset: int) -> bool:
        return self._exactly(offset) is None and self.segment.has_cluster_at(offset)

    def position(self, offset: int) -> int:
        if offset >= self.segment.element.end:
            return self.positions[-1] + offset - self.segment.element.end
        if (index := self._exactly(offset)) is not None:
            return self.positions[index]
        # It missed every element, so it must land inside one.
        index = max(self._last_by(offset), 0)
        size = self.positions[index + 1] - self.positions[index]
        return self.positions[index] + max(min(offset - self.sources[index].start, size - 1), 1)

    def _last_by(self, offset: int) -> int:
        return bisect_right(self.sources, offset, key=lambda span: span.start) - 1

    def _exactly(self, offset: int) -> int | None:
        index = self._last_by(offset)
        return index if self.sources[index].start == offset else None


@dataclass(frozen=True, slots=True)
class CutClusters:
    """These are one cut's clusters and their positions in the clip, by offset in the source."""

    shifted: ShiftedCut
    clusters: Mapping[int, tuple[ClusterCopy, int]]


def rewrite_seek_head(head: Element, moves: PositionMap) -> bytes:
    source = moves.segment.source

    def entry(element: Element) -> OutputBytes:
        if not (target := seek_target(moves.segment, element)):
            return element.span
        identity, offset = target
        if identity == Id.CLUSTER and moves.cluster_is_gone(offset):
            return b""
        return source.edited(element, partial(_set, {Id.SEEK_POSITION: moves.position(offset)}))

    return source.edited(head, entry)


def rewrite_cues(
    index: BlockIndex, cues: Cues, copies: Sequence[CutClusters], moves: PositionMap
) -> bytes:
    source = index.source
    points: list[OutputBytes] = [
        point for copied in copies for point in _points(cues, copied, moves) if point
    ]
    content = points or [_new_point(index, copies)]
    return b"".join(source.chunks(source.rebuilt(cues.element, content)))


def _set(values: Mapping[int, int], child: Element) -> OutputBytes:
    return with_value(child, values[child.id]) if child.id in values else child.span


def _points(cues: Cues, copied: CutClusters, moves: PositionMap) -> Iterator[bytes]:
    start, end = copied.shifted.cut.opening.earliest, copied.shifted.cut.closing.time
    for point in takewhile(lambda point: point.time < end, cues.around(start)):
        if point.time >= start:
            yield _point(point, copied, moves)


def _point(point: CuePoint, copied: CutClusters, moves: PositionMap) -> bytes:
    source = moves.segment.source
    tracks = {
        child: _track_positions(child, copied, moves)
        for child in source.children(point.element, Id.CUE_TRACK_POSITIONS)
    }
    if not any(tracks.values()):
        return b""
    time: dict[int, int] = {Id.CUE_TIME: max(point.time - copied.shifted.shift, 0)}
    return source.edited(point.element, lambda child: tracks.get(child, _set(time, child)))


def _track_positions(element: Element, copied: CutClusters, moves: PositionMap) -> bytes:
    """Return a cue point's positions for the clip, or nothing if the block they name is gone."""
    segment, source = moves.segment, moves.segment.source
    offset = segment.element.body + (source.field(element, Id.CUE_CLUSTER_POSITION) or 0)
    if offset not in copied.clusters:
        wrong: dict[int, int] = {Id.CUE_CLUSTER_POSITION: moves.position(offset)}
        return (
            b"" if segment.has_cluster_at(offset) else source.edited(element, partial(_set, wrong))
        )
    copy, position = copied.clusters[offset]
    values: dict[int, int] = {Id.CUE_CLUSTER_POSITION: position}
    if (relative := source.field(element, Id.CUE_RELATIVE_POSITION)) is not None:
        moved = copy.relative_position(source, copy.cluster.element.body + relative)
        if moved is None:
            return b""
        values[Id.CUE_RELATIVE_POSITION] = moved
    # The block number is optional, and stale once blocks have gone.
    return source.edited(element, lambda c: b"" if c.id == Id.CUE_BLOCK_NUMBER else _set(values, c))


def _new_point(index: BlockIndex, copies: Sequence[CutClusters]) -> bytes:
    """Return a cue point for a clip that keeps none, since empty Cues are a defect."""
    candidates = (
        (block, position, copied.shifted.shift)
        for copied in copies
        for copy, position in copied.clusters.values()
        for block in sorted(
            filter(copied.shifted.cut.keeps, index.contents(copy.cluster).blocks),
            key=lambda block: not index.is_video(block),
        )
    )
    for block, position, shift in candidates:
        positions = _uint(Id.CUE_TRACK, block.track) + _uint(Id.CUE_CLUSTER_POSITION, position)
        time = _uint(Id.CUE_TIME, max(block.time - shift, 0))
        return encode(Id.CUE_POINT, time + encode(Id.CUE_TRACK_POSITIONS, positions))
    return b""


def _uint(identity: Id, value: int) -> bytes:
    return encode(identity, value.to_bytes(max((value.bit_length() + 7) // 8, 1)))
