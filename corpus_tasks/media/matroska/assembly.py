"""The whole clip, as pieces: the source's top level in its own order, with other clusters."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.clusters import Cluster
from corpus_tasks.media.matroska.copies import ClusterCopy, copy_cluster
from corpus_tasks.media.matroska.cues import Cues
from corpus_tasks.media.matroska.ebml import SECTIONS, Element, Id, Piece, length
from corpus_tasks.media.matroska.joins import Placed
from corpus_tasks.media.matroska.pointers import Moves, Passage, rewrite_cues, rewrite_seek_head
from corpus_tasks.media.matroska.segment import Damage
from corpus_tasks.media.matroska.timeline import Timeline

# Of garbage at either end of the file, this much shows that it is there.
_GARBAGE_KEPT = 4096
# Pointers grow with the positions that their own size moves. That settles in two or three rounds.
_LAYOUT_ROUNDS = 8
_FLOAT_FORMATS = {4: ">f", 8: ">d"}


@dataclass(frozen=True, slots=True)
class _Entry:
    source: range
    content: Piece | Element | ClusterCopy  # an Element is a seek head or Cues, yet to be rewritten
    placed: Placed | None = None


def assemble(timeline: Timeline, cuts: Sequence[Placed]) -> list[Piece]:
    source, segment = timeline.source, timeline.segment
    entries = _entries(timeline, cuts)
    positions, pointers = _lay_out(timeline, entries, cuts)
    content: list[Piece] = []
    previous_size = 0
    for entry, position in zip(entries, positions, strict=False):
        if isinstance(entry.content, ClusterCopy):
            cluster = entry.content.render(source, position, previous_size)
            content += cluster
            previous_size = length(cluster)
        else:
            content.append(
                pointers[entry.content] if isinstance(entry.content, Element) else entry.content
            )
    return [
        range(segment.element.start),
        *source.rebuilt(segment.element, content, segment.missing),
        _trailer(timeline),
    ]


def _entries(timeline: Timeline, cuts: Sequence[Placed]) -> list[_Entry]:
    outline = dict(timeline.outline)
    clusters: list[_Entry] = []
    for placed in cuts:
        opening, closing = placed.cut.opening, placed.cut.closing
        for part in timeline.parts(opening.earliest, closing.latest, closing.last_position):
            if not isinstance(part, Cluster):
                outline[part.span.start] = part
            elif copy := copy_cluster(timeline, part, placed):
                clusters.append(_Entry(part.span, copy, placed))
    if not clusters:
        raise CannotCut("no packet falls in the windows")
    last = timeline.last_cluster
    if last.missing and last.span.stop == timeline.source.size:
        # The file ends inside this cluster, and so must the clip, whatever the windows.
        if clusters[-1].source == last.span:
            clusters.pop()
        if copy := copy_cluster(timeline, last, cuts[-1], to_its_end=True):
            clusters.append(_Entry(last.span, copy, cuts[-1]))
    others = (entry for part in outline.values() for entry in _outline_entry(timeline, part, cuts))
    return sorted([*clusters, *others], key=lambda entry: entry.source.start)


def _outline_entry(
    timeline: Timeline, part: Element | Damage, cuts: Sequence[Placed]
) -> Iterator[_Entry]:
    if isinstance(part, Damage):
        if kept := _kept_damage(timeline, part.span, cuts):
            yield _Entry(part.span, kept)
    elif part.id == Id.INFO:
        yield _Entry(part.span, _info(timeline, part, cuts[-1]))
    elif part.id == Id.SEEK_HEAD or (part.id == Id.CUES and Cues(timeline.segment, part).usable()):
        yield _Entry(part.span, part)
    else:
        yield _Entry(part.span, part.span)


def _kept_damage(timeline: Timeline, span: range, cuts: Sequence[Placed]) -> range:
    covered = any(placed.cut.covers(span.start) for placed in cuts)
    if timeline.first_cluster.span.start < span.start < timeline.last_cluster.span.start:
        return span if covered else range(0)
    # An element that is cut off or too long must go on claiming just as much more than there is.
    header = timeline.source.element(span.start)
    partial = header and header.id in (*SECTIONS, Id.SIMPLE_BLOCK, Id.BLOCK_GROUP)
    trailing = span.stop == timeline.segment.element.end
    return span if partial or (covered and not trailing) else span[:_GARBAGE_KEPT]


def _trailer(timeline: Timeline) -> range:
    span = range(timeline.segment.element.end, timeline.source.size)
    following = timeline.source.element(span.start)
    if following and following.id in (Id.EBML, Id.SEGMENT, Id.CLUSTER):
        raise CannotCut("its media goes on after its segment ends")
    return span[:_GARBAGE_KEPT]


def _info(timeline: Timeline, info: Element, last: Placed) -> bytes:
    source = timeline.source

    def edit(child: Element) -> Piece:
        if child.id != Id.DURATION or not (layout := _FLOAT_FORMATS.get(child.size)):
            return child.span
        (declared,) = struct.unpack(layout, source.read(child.body, child.size))
        if not declared > 0:
            return child.span
        duration = struct.pack(layout, _duration(timeline, declared, last))
        return source.header(child, child.size) + duration

    return source.edited(info, edit)


def _duration(timeline: Timeline, declared: float, last: Placed) -> float:
    end = last.cut.closing.latest - last.shift
    blocks = timeline.contents(timeline.last_cluster).blocks
    source_end = max((block.time for block in blocks), default=timeline.last_cluster.time)
    # ffmpeg counts from zero and mkvmerge from the first packet.
    if declared < source_end - timeline.origin / 2:
        end, source_end = end - timeline.origin, source_end - timeline.origin
    # A file that promises more time than it holds, as a cut-off one does, goes on doing so.
    surplus = declared - source_end
    return min(max(end, 1) + (surplus if surplus > timeline.slack else 0), declared)


def _lay_out(
    timeline: Timeline, entries: Sequence[_Entry], cuts: Sequence[Placed]
) -> tuple[list[int], dict[Element, bytes]]:
    """Each entry's position in the segment, and the seek heads and Cues that agree with them."""
    source, segment = timeline.source, timeline.segment
    start = source.content_start(segment.element) - segment.element.body
    pointers = {e.content: b"" for e in entries if isinstance(e.content, Element)}

    def size(content: Piece | Element | ClusterCopy) -> int:
        if isinstance(content, ClusterCopy):
            return content.size(source)
        return len(pointers[content] if isinstance(content, Element) else content)

    settled = None
    for _ in range(_LAYOUT_ROUNDS):
        positions = list(accumulate((size(entry.content) for entry in entries), initial=start))
        if positions == settled:
            return positions, pointers
        settled = positions
        moves = Moves(segment, [entry.source for entry in entries], positions)
        passages = [_passage(placed, entries, positions) for placed in cuts]
        pointers = {
            section: rewrite_seek_head(section, moves)
            if section.id == Id.SEEK_HEAD
            else rewrite_cues(timeline, Cues(segment, section), passages, moves)
            for section in pointers
        }
    raise CannotCut("its seek heads and cues cannot be made to agree")


def _passage(placed: Placed, entries: Sequence[_Entry], positions: Sequence[int]) -> Passage:
    clusters = {
        entry.source.start: (entry.content, position)
        for entry, position in zip(entries, positions, strict=False)
        if entry.placed is placed and isinstance(entry.content, ClusterCopy)
    }
    return Passage(placed, clusters)
