"""This splicer cuts time out of a Matroska or WebM file, and changes nothing else.

The clip is the source's top level in its own order, with other clusters.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from corpus_tasks.engine.files import replacing
from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import moment_at
from corpus_tasks.media.in_band_sets import with_parameter_sets
from corpus_tasks.media.matroska.block_index import BlockIndex
from corpus_tasks.media.matroska.cluster_copies import ClusterCopy, copy_cluster
from corpus_tasks.media.matroska.clusters import MatroskaCluster
from corpus_tasks.media.matroska.cues import Cues
from corpus_tasks.media.matroska.cuts import ClusterCut
from corpus_tasks.media.matroska.durations import clip_duration
from corpus_tasks.media.matroska.ebml import SECTIONS, EbmlFile, Element, Id, OutputBytes, length
from corpus_tasks.media.matroska.joins import ShiftedCut, choose_cuts, shift_together
from corpus_tasks.media.matroska.nal_tracks import nal_tracks
from corpus_tasks.media.matroska.pointers import (
    CutClusters,
    PositionMap,
    rewrite_cues,
    rewrite_seek_head,
)
from corpus_tasks.media.matroska.segment import Segment, UnreadableBytes
from corpus_tasks.model.windows import Window, merged

# Of garbage at either end of the file, this much shows that it is there.
_GARBAGE_KEPT = 4096
# Pointers grow with the positions that their own size moves. That settles in two or three rounds.
_LAYOUT_ROUNDS = 8
_FLOAT_FORMATS = {4: ">f", 8: ">d"}


def splice(
    source: Path, windows: Sequence[Window], target: Path, *, keep_times: bool = False
) -> tuple[Window, ...]:
    """Write the `windows` of `source` to `target`, and return the spans that were really kept.

    Windows are sorted and disjoint, and may run past the end. Each grows back to a keyframe.
    With `keep_times`, no block moves in time, and the first picture is kept too.
    """
    try:
        if target.exists() and target.samefile(source):
            raise CannotCut("the clip would replace it")
        with source.open("rb") as file:
            return _splice(BlockIndex(Segment.find(EbmlFile(file))), windows, target, keep_times)
    except CannotCut as reason:
        raise CannotCut(f"{source.name} cannot be spliced: {reason}.") from None


def _splice(
    index: BlockIndex, windows: Sequence[Window], target: Path, keep_times: bool
) -> tuple[Window, ...]:
    if keep_times:
        windows = merged([_first_picture(index), *windows])
    if not (cuts := choose_cuts(index, windows)):
        raise CannotCut("no packet falls in the windows")
    # A cut may have grown back to an earlier keyframe, which may need other parameter sets.
    spans = merged(_span(index, cut) for cut in cuts)
    needed = with_parameter_sets(index.source, nal_tracks(index), spans)
    if needed is not spans:
        cuts = choose_cuts(index, needed)
    shifted = [ShiftedCut(cut, 0) for cut in cuts] if keep_times else shift_together(index, cuts)
    output = _assemble(index, shifted)
    with replacing(target) as partial, partial.open("wb") as clip:
        clip.writelines(index.source.chunks(output))
    return merged(_span(index, cut) for cut in cuts)


def _first_picture(index: BlockIndex) -> Window:
    """Return the window from the start to the first picture, which may come after some sound."""
    pictures = filter(index.is_video, index.blocks(index.origin, index.origin))
    time = next((block.time for block in pictures), index.origin)
    return Window(0, moment_at(max(time - index.origin, 0) / index.ticks_per_second).end)


def _span(index: BlockIndex, cut: ClusterCut) -> Window:
    """Return the time for which every track is whole."""
    keyframes = filter(index.is_video, cut.opening.first.values())
    first = max((keyframe.time for keyframe in keyframes), default=cut.opening.time)
    start, end = (max(time - index.origin, 0) for time in (first, cut.closing.time))
    return Window(start / index.ticks_per_second, end / index.ticks_per_second)


@dataclass(frozen=True, slots=True)
class _ClipPart:
    source: range
    content: (
        OutputBytes | Element | ClusterCopy
    )  # an Element is a seek head or Cues, yet to be rewritten
    shifted: ShiftedCut | None = None


def _assemble(index: BlockIndex, cuts: Sequence[ShiftedCut]) -> list[OutputBytes]:
    source, segment = index.source, index.segment
    entries = _entries(index, cuts)
    positions, pointers = _lay_out(index, entries, cuts)
    content: list[OutputBytes] = []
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
        _trailer(index),
    ]


def _entries(index: BlockIndex, cuts: Sequence[ShiftedCut]) -> list[_ClipPart]:
    outline = dict(index.outline)
    clusters: list[_ClipPart] = []
    for shifted in cuts:
        opening, closing = shifted.cut.opening, shifted.cut.closing
        for part in index.parts(opening.earliest, closing.latest, closing.last_position):
            if not isinstance(part, MatroskaCluster):
                outline[part.span.start] = part
            elif copy := copy_cluster(index, part, shifted):
                clusters.append(_ClipPart(part.span, copy, shifted))
    if not clusters:
        raise CannotCut("no packet falls in the windows")
    last = index.last_cluster
    if last.missing and last.span.stop == index.source.size:
        # The file ends inside this cluster, and so must the clip, whatever the windows.
        if clusters[-1].source == last.span:
            clusters.pop()
        if copy := copy_cluster(index, last, cuts[-1], to_its_end=True):
            clusters.append(_ClipPart(last.span, copy, cuts[-1]))
    others = (entry for part in outline.values() for entry in _outline_entry(index, part, cuts))
    return sorted([*clusters, *others], key=lambda entry: entry.source.start)


def _outline_entry(
    index: BlockIndex, part: Element | UnreadableBytes, cuts: Sequence[ShiftedCut]
) -> Iterator[_ClipPart]:
    if isinstance(part, UnreadableBytes):
        if kept := _kept_damage(index, part.span, cuts):
            yield _ClipPart(part.span, kept)
    elif part.id == Id.INFO:
        yield _ClipPart(part.span, _info(index, part, cuts))
    elif part.id == Id.SEEK_HEAD or (part.id == Id.CUES and Cues(index.segment, part).usable()):
        yield _ClipPart(part.span, part)
    else:
        yield _ClipPart(part.span, part.span)


def _kept_damage(index: BlockIndex, span: range, cuts: Sequence[ShiftedCut]) -> range:
    covered = any(shifted.cut.covers(span.start) for shifted in cuts)
    if index.first_cluster.span.start < span.start < index.last_cluster.span.start:
        return span if covered else range(0)
    # An element that is cut off or too long must go on claiming just as much more than there is.
    header = index.source.element(span.start)
    partial = header and header.id in (*SECTIONS, Id.SIMPLE_BLOCK, Id.BLOCK_GROUP)
    trailing = span.stop == index.segment.element.end
    return span if partial or (covered and not trailing) else span[:_GARBAGE_KEPT]


def _trailer(index: BlockIndex) -> range:
    span = range(index.segment.element.end, index.source.size)
    following = index.source.element(span.start)
    if following and following.id in (Id.EBML, Id.SEGMENT, Id.CLUSTER):
        raise CannotCut("its media goes on after its segment ends")
    return span[:_GARBAGE_KEPT]


def _info(index: BlockIndex, info: Element, cuts: Sequence[ShiftedCut]) -> bytes:
    source = index.source

    def edit(child: Element) -> OutputBytes:
        if child.id != Id.DURATION or not (layout := _FLOAT_FORMATS.get(child.size)):
            return child.span
        (declared,) = struct.unpack(layout, source.read(child.body, child.size))
        if not declared > 0:
            return child.span
        duration = struct.pack(layout, clip_duration(index, declared, cuts))
        return source.header(child, child.size) + duration

    return source.edited(info, edit)


def _lay_out(
    index: BlockIndex, entries: Sequence[_ClipPart], cuts: Sequence[ShiftedCut]
) -> tuple[list[int], dict[Element, bytes]]:
    """Return each entry's position in the segment, and seek heads and Cues that agree."""
    source, segment = index.source, index.segment
    start = source.content_start(segment.element) - segment.element.body
    pointers = {e.content: b"" for e in entries if isinstance(e.content, Element)}

    def size(content: OutputBytes | Element | ClusterCopy) -> int:
        if isinstance(content, ClusterCopy):
            return content.size(source)
        return len(pointers[content] if isinstance(content, Element) else content)

    settled = None
    for _ in range(_LAYOUT_ROUNDS):
        positions = list(accumulate((size(entry.content) for entry in entries), initial=start))
        if positions == settled:
            return positions, pointers
        settled = positions
        moves = PositionMap(segment, [entry.source for entry in entries], positions)
        copies = [_clusters_of(shifted, entries, positions) for shifted in cuts]
        pointers = {
            section: rewrite_seek_head(section, moves)
            if section.id == Id.SEEK_HEAD
            else rewrite_cues(index, Cues(segment, section), copies, moves)
            for section in pointers
        }
    raise CannotCut("its seek heads and cues cannot be made to agree")


def _clusters_of(
    shifted: ShiftedCut, entries: Sequence[_ClipPart], positions: Sequence[int]
) -> CutClusters:
    clusters = {
        entry.source.start: (entry.content, position)
        for entry, position in zip(entries, positions, strict=False)
        if entry.shifted is shifted and isinstance(entry.content, ClusterCopy)
    }
    return CutClusters(shifted, clusters)
