"""This module reads clusters and their blocks. It reads only headers, and never a payload."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.ebml import SECTIONS, EbmlFile, Element, Id

# This is far above any real cluster, and low enough that a list of this many stays small.
MOST_BLOCKS = 100_000

_KEYFRAME = 0x80
_LACING = 0x06
_FIELDS_BEFORE_TIMESTAMP = 4
_FIELDS = frozenset({Id.TIMESTAMP, Id.POSITION, Id.PREV_SIZE, Id.CRC, Id.VOID})


@dataclass(frozen=True, slots=True)
class MatroskaCluster:
    """A cluster's place in the file, and its timestamp."""

    element: Element  # ends where the cluster really does
    time: int
    missing: int  # bytes that its size claims beyond that

    @property
    def span(self) -> range:
        return self.element.span


class Block(NamedTuple):
    """A block's header, and the place of its payload in the file."""

    element: Element  # the SimpleBlock or the BlockGroup
    track: int
    time: int
    keyframe: bool
    frames: int
    time_field: int  # offset of the two bytes that hold the time within the cluster
    payload: range

    @property
    def position(self) -> int:
        return self.element.start


@dataclass(frozen=True, slots=True)
class ClusterChildren:
    """A cluster's children, sorted into blocks, other elements and damage."""

    blocks: tuple[Block, ...]
    others: tuple[Element, ...]  # the timestamp, Voids and whatever else is not a block
    damage: range  # from the first child that cannot be read to the end


def cluster_time(source: EbmlFile, header: Element) -> int | None:
    """Return the timestamp of the cluster that `header` opens, or None if it opens none."""
    if header.id != Id.CLUSTER:
        return None
    fields = source.elements(header.body, header.end if header.sized else source.size)
    for field in islice(fields, _FIELDS_BEFORE_TIMESTAMP + 1):
        if field.id not in _FIELDS:
            break
        if field.id == Id.TIMESTAMP and field.size <= 8:
            return source.uint(field)
    return None


def readable_end(source: EbmlFile, header: Element, limit: int) -> int:
    """Return where a cluster's children stop: at the next section, at damage or at `limit`."""
    end = header.body
    for child in source.elements(end, limit):
        if not _belongs_in_cluster(child):
            break
        end = child.end
    return end


def read_contents(source: EbmlFile, cluster: MatroskaCluster) -> ClusterChildren:
    blocks: list[Block] = []
    others: list[Element] = []
    end = source.content_start(cluster.element)
    for child in source.elements(end, cluster.element.end):
        if not _belongs_in_cluster(child):
            break
        if len(blocks) + len(others) == MOST_BLOCKS:
            raise CannotCut(f"a cluster holds more than {MOST_BLOCKS} blocks")
        if block := read_block(source, child, cluster.time):
            blocks.append(block)
        else:
            others.append(child)
        end = child.end
    return ClusterChildren(tuple(blocks), tuple(others), range(end, cluster.element.end))


def is_padding_or_field(element: Element) -> bool:
    """Return whether a child is a cluster's own field. Any other that is no block is damage."""
    return element.id in _FIELDS


def _belongs_in_cluster(child: Element) -> bool:
    return child.id not in SECTIONS and child.id != Id.EBML


def read_block(source: EbmlFile, element: Element, cluster_time: int) -> Block | None:
    """Return the block that a cluster's child is, or None if it is none."""
    if element.id == Id.SIMPLE_BLOCK:
        inner, independent = element, None
    elif element.id == Id.BLOCK_GROUP and (found := source.child(element, Id.BLOCK)):
        inner, independent = found, source.child(element, Id.REFERENCE_BLOCK) is None
    else:
        return None
    head = source.read(inner.body, min(inner.size, 12))
    if not head or (width := 9 - head[0].bit_length()) > 8 or len(head) < width + 3:
        return None
    flags = head[width + 2]
    return Block(
        element,
        int.from_bytes(head[:width]) ^ (1 << 7 * width),
        cluster_time + int.from_bytes(head[width : width + 2], signed=True),
        bool(flags & _KEYFRAME) if independent is None else independent,
        1 + int.from_bytes(head[width + 3 : width + 4]) if flags & _LACING else 1,
        inner.body + width,
        range(inner.body + width + 3, inner.end),
    )
