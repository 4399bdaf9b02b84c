"""This module makes the clip's clusters: the source's own, with fewer blocks and new times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.clusters import Block, MatroskaCluster, is_padding_or_field
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id, OutputBytes, void, with_value
from corpus_tasks.media.matroska.joins import ShiftedCut

# A Position or PrevSize stays an Element until the copy's place in the clip is known.
Content = OutputBytes | Element
Item = TypeVar("Item", bound=Content)


@dataclass(frozen=True, slots=True)
class ClusterCopy:
    """The clip's copy of one cluster, before its position is known."""

    cluster: MatroskaCluster
    content: tuple[Content, ...]
    kept: tuple[range, ...]  # the source's bytes that `content` stands for
    missing: int

    def render(self, source: EbmlFile, position: int, previous_size: int) -> list[OutputBytes]:
        values: dict[int, int] = {Id.POSITION: position, Id.PREV_SIZE: previous_size}
        content = [
            _in_place(item, values[item.id]) if isinstance(item, Element) else item
            for item in self.content
        ]
        return source.rebuilt(self.cluster.element, content, self.missing)

    def size(self, source: EbmlFile) -> int:
        body = self._body_size(source)
        return len(source.header(self.cluster.element, body + self.missing)) + body

    def relative_position(self, source: EbmlFile, offset: int) -> int | None:
        """Return how far into the copy's body the source's byte at `offset` is, if it is kept."""
        if not any(offset in span for span in self.kept):
            return None
        # Counted from the end, because only the timestamp, which comes first, can have grown.
        rest = sum(len(range(max(span.start, offset), span.stop)) for span in self.kept)
        return self._body_size(source) - rest

    def _body_size(self, source: EbmlFile) -> int:
        element = self.cluster.element
        sizes = (len(item.span if isinstance(item, Element) else item) for item in self.content)
        return source.content_start(element) - element.body + sum(sizes)


def copy_cluster(
    index: BlockIndex, cluster: MatroskaCluster, shifted: ShiftedCut, *, to_its_end: bool = False
) -> ClusterCopy | None:
    """Return the clip's copy of a cluster, or None if the cut keeps nothing of it.

    With `to_its_end`, there is always a copy, and it keeps the cluster's damaged end.
    """
    source, contents, cut = index.source, index.contents(cluster), shifted.cut
    blocks = [block for block in contents.blocks if cut.keeps(block)]
    others = [e for e in contents.others if is_padding_or_field(e) or cut.covers(e.start)]
    whole_end = to_its_end or cut.covers(contents.damage.start)
    damage = contents.damage if whole_end else range(0)
    if not (blocks or damage or to_its_end or not all(map(is_padding_or_field, others))):
        return None

    # A cluster that lost its head moves up to its blocks, or its time could fall below zero.
    soonest = min((block.time for block in blocks), default=cluster.time)
    lift = max(min(soonest, cut.opening.time) - cluster.time, 0) if shifted.shift else 0
    time = cluster.time + lift if blocks else min(cluster.time, cut.closing.latest)
    children: dict[Element, Sequence[Content]] = {
        **{block.element: _lifted(source, block, cluster, lift) for block in blocks},
        **{other: [_field(source, other, max(time - shifted.shift, 0))] for other in others},
    }
    in_order = sorted(children, key=lambda child: child.start)
    return ClusterCopy(
        cluster,
        content=tuple(_coalesced([*(i for child in in_order for i in children[child]), damage])),
        kept=tuple(_coalesced([*(child.span for child in in_order), damage])),
        missing=cluster.missing if whole_end else 0,
    )


def _field(source: EbmlFile, element: Element, time: int) -> Content:
    if element.id == Id.TIMESTAMP:
        return with_value(element, time)
    points = element.id in (Id.POSITION, Id.PREV_SIZE) and source.uint(element)  # 0 is "unknown"
    return element if points else element.span


def _in_place(field: Element, value: int) -> bytes:
    """Return the field with a new value, or a Void if it would grow and move what follows."""
    written = with_value(field, value)
    return written if len(written) == len(field.span) else void(len(field.span))


def _lifted(
    source: EbmlFile, block: Block, cluster: MatroskaCluster, lift: int
) -> list[OutputBytes]:
    element = block.element
    if not lift:
        return [element.span]
    start = source.content_start(element) if element.id == Id.BLOCK_GROUP else element.body
    content: list[OutputBytes] = [
        range(start, block.time_field),
        (block.time - cluster.time - lift).to_bytes(2),
        range(block.time_field + 2, element.end),
    ]
    crc = source.crc_element(element, content) if start > element.body else b""
    return [range(element.start, element.body), crc, *content]


def _coalesced(items: Iterable[Item]) -> Iterator[Item | range]:
    """Yield the items with adjacent ranges joined, so that a whole cluster costs few objects."""
    run = range(0)
    for item in filter(None, items):
        if isinstance(item, range) and run and item.start == run.stop:
            run = range(run.start, item.stop)
            continue
        if run:
            yield run
        run = item if isinstance(item, range) else range(0)
        if not run:
            yield item
    if run:
        yield run
