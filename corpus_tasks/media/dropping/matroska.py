"""This dropper takes elements out of a Matroska or WebM file. All others keep their bytes.

Everything only moves forward, so a position keeps its width, and one round settles the layout.
"""

import struct
from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.dropping.parts import Part, PartKind, keys_of, tracks_of
from corpus_tasks.media.matroska.clusters import MatroskaCluster, read_contents
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id, OutputBytes, length, with_value
from corpus_tasks.media.matroska.segment import Segment, UnreadableBytes, seek_target

# These fields of the segment's Info and of a track's entry describe the recording.
_DESCRIPTIONS = {
    0x7BA9: "the title",
    0x4461: "the date",
    0x73A4: "the segment's ID",
    0x7384: "the file's name",
    0x3C83AB: "the previous file's name",
    0x3E83BB: "the next file's name",
    0x536E: "a track's name",
}
_WHOLE_SECTIONS: dict[int, PartKind] = {
    Id.CHAPTERS: PartKind.CHAPTERS,
    Id.CUES: PartKind.FILLER,
    Id.SEEK_HEAD: PartKind.FILLER,
    Id.VOID: PartKind.FILLER,
}
# These optional fields would be wrong once blocks have gone.
_STALE_IN_CLUSTER = {Id.POSITION, Id.PREV_SIZE}
_STALE_IN_CUE = {Id.CUE_RELATIVE_POSITION, Id.CUE_BLOCK_NUMBER}
_FLOAT_FORMATS = {4: ">f", 8: ">d"}


def parts(source: Path) -> Iterator[Part]:
    """Yield the file's parts. Each one's key is its offset."""
    with source.open("rb") as opened:
        segment = Segment.find(file := EbmlFile(opened))
        for found in segment.walk():
            if isinstance(found, MatroskaCluster):
                contents = read_contents(file, found)
                for block in contents.blocks:
                    size = len(block.element.span)
                    yield Part(PartKind.PACKET, block.position, size, block.track, block.keyframe)
                yield from _unreadable(contents.damage)
            elif isinstance(found, UnreadableBytes):
                yield from _unreadable(found.span)
            else:
                yield from _parts_of_section(file, found)
        yield from _unreadable(range(segment.element.end, file.size))


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    with source.open("rb") as opened, target.open("wb") as out:
        segment = Segment.find(file := EbmlFile(opened))
        out.writelines(file.chunks(_Writer(segment, keys_of(dropped), tracks_of(dropped)).output()))


def _unreadable(span: range) -> Iterator[Part]:
    if span:
        yield Part(PartKind.FILLER, span.start, len(span))


def _parts_of_section(file: EbmlFile, section: Element) -> Iterator[Part]:
    if kind := _WHOLE_SECTIONS.get(section.id):
        yield Part(kind, section.start, len(section.span))
        return
    for child in file.elements(file.content_start(section), section.end):
        size = len(child.span)
        if child.id == Id.VOID:
            yield Part(PartKind.FILLER, child.start, size)
        elif section.id == Id.ATTACHMENTS:
            yield Part(PartKind.ATTACHMENT, child.start, size)
        elif section.id == Id.TAGS:
            yield Part(PartKind.TAGS, child.start, size, name="a Tag element")
        elif child.id == Id.TRACK_ENTRY:
            yield Part(PartKind.TRACK, child.start, size, file.field(child, Id.TRACK_NUMBER))
            yield from (part for each in file.children(child) for part in _description(each))
        else:
            yield from _description(child)


def _description(element: Element) -> Iterator[Part]:
    if name := _DESCRIPTIONS.get(element.id):
        yield Part(PartKind.TAGS, element.start, len(element.span), name=name)


@dataclass
class _Writer:
    segment: Segment
    offsets: Set[Hashable]  # of what is dropped
    tracks: Set[int | None]
    _lost_keyframes: set[tuple[int | None, int | None]] = field(default_factory=set)  # track, time
    _last_time: int = 0  # of the source's blocks
    _last_kept_time: int = 0

    @property
    def file(self) -> EbmlFile:
        return self.segment.source

    def output(self) -> list[OutputBytes]:
        segment, file = self.segment, self.file
        found = list(segment.walk())
        # Clusters come first, since the duration depends on what they lose.
        clusters = {c.span.start: self._cluster(c) for c in found if isinstance(c, MatroskaCluster)}
        written = {
            each.span.start: clusters[each.span.start]
            if isinstance(each, MatroskaCluster)
            else self._section(each)
            for each in found
        }
        pointers = [
            each
            for each in found
            if isinstance(each, Element) and each.id in (Id.CUES, Id.SEEK_HEAD)
            if written[each.start]
        ]

        def point(section: Element, moved: Mapping[int, int]) -> None:
            written[section.start] = _Pointers(self, written, moved).rewritten(section)

        # Cues come first, since a seek head must not name Cues that have lost every point.
        for section in sorted(pointers, key=lambda each: each.id != Id.CUES):
            point(section, {})
        sizes = [length(each) for each in written.values()]
        first = file.content_start(segment.element) - segment.element.body
        moved = dict(zip(written, accumulate(sizes, initial=first), strict=False))
        for section in pointers:
            point(section, moved)
        if sizes != [length(each) for each in written.values()]:
            raise CannotCut("its seek heads and cues cannot be made to agree")
        content = [item for each in written.values() for item in each]
        return [
            range(segment.element.start),
            *file.rebuilt(segment.element, content, segment.missing),
            *self._kept(range(segment.element.end, file.size)),
        ]

    def has_lost(self, track: int | None, time: int | None) -> bool:
        return track in self.tracks or (track, time) in self._lost_keyframes

    def edited(
        self, parent: Element, edit: Callable[[Element], list[OutputBytes]]
    ) -> list[OutputBytes]:
        """Return `parent` with each child put through `edit`, or nothing if that empties it."""
        content: list[OutputBytes] = []
        start = end = self.file.content_start(parent)
        for child in self.file.elements(start, parent.end):
            content += edit(child)
            end = child.end
        content.append(range(end, parent.end))
        is_emptied = end > start and not length(content)
        return [] if is_emptied else self.file.rebuilt(parent, content)

    def _section(self, found: Element | UnreadableBytes) -> list[OutputBytes]:
        if isinstance(found, UnreadableBytes) or found.id in _WHOLE_SECTIONS:
            return self._kept(found.span)
        return self.edited(found, self._child)

    def _child(self, child: Element) -> list[OutputBytes]:
        if child.id == Id.TRACK_ENTRY and child.start not in self.offsets:
            return self.edited(child, lambda each: self._kept(each.span))
        if child.id == Id.DURATION and (layout := _FLOAT_FORMATS.get(child.size)):
            # It loses as much as the blocks do, so a wrong one stays just as wrong.
            (declared,) = struct.unpack(layout, self.file.read(child.body, child.size))
            if (shorter := declared - self._last_time + self._last_kept_time) > 0:
                return [range(child.start, child.body), struct.pack(layout, shorter)]
        return self._kept(child.span)

    def _cluster(self, cluster: MatroskaCluster) -> list[OutputBytes]:
        contents, kept = read_contents(self.file, cluster), []
        for block in contents.blocks:
            self._last_time = max(self._last_time, block.time)
            if block.track not in self.tracks and block.position not in self.offsets:
                kept.append(block.element)
                self._last_kept_time = max(self._last_kept_time, block.time)
            elif block.keyframe:
                self._lost_keyframes.add((block.track, block.time))
        damage = self._kept(contents.damage)
        if not (kept or damage) and (contents.blocks or contents.damage):
            return []
        kept += (other for other in contents.others if other.id not in _STALE_IN_CLUSTER)
        content = [*(each.span for each in sorted(kept, key=lambda each: each.start)), *damage]
        missing = cluster.missing if damage or not contents.damage else 0
        return self.file.rebuilt(cluster.element, content, missing)

    def _kept(self, span: range) -> list[OutputBytes]:
        return [span] if span and span.start not in self.offsets else []


@dataclass(frozen=True, slots=True)
class _Pointers:
    """This rewrites seek heads and cues. One that led to no element keeps its value."""

    writer: _Writer
    written: Mapping[int, list[OutputBytes]]  # by offset in the source
    moved: Mapping[int, int]  # from an offset in the source to a position in the new segment

    def rewritten(self, section: Element) -> list[OutputBytes]:
        return self.writer.edited(section, self._cue if section.id == Id.CUES else self._seek)

    def _seek(self, entry: Element) -> list[OutputBytes]:
        target = seek_target(self.writer.segment, entry)
        return self._pointing(entry, Id.SEEK_POSITION, target[1]) if target else [entry.span]

    def _cue(self, point: Element) -> list[OutputBytes]:
        writer, file = self.writer, self.writer.file
        if point.id != Id.CUE_POINT:
            return [point.span]
        time, tracks = file.field(point, Id.CUE_TIME), {}
        for child in file.children(point, Id.CUE_TRACK_POSITIONS):
            position = file.field(child, Id.CUE_CLUSTER_POSITION) or 0
            offset = writer.segment.element.body + position
            is_lost = writer.has_lost(file.field(child, Id.CUE_TRACK), time)
            tracks[child] = (
                [] if is_lost else self._pointing(child, Id.CUE_CLUSTER_POSITION, offset)
            )
        if not any(tracks.values()):
            return []
        return writer.edited(point, lambda child: tracks.get(child, [child.span]))

    def _pointing(self, parent: Element, pointer: Id, offset: int) -> list[OutputBytes]:
        """Return `parent` with its pointer moved, or nothing if what it led to has gone."""
        if self.written.get(offset) == []:
            return []

        def edit(child: Element) -> list[OutputBytes]:
            if child.id == pointer and offset in self.moved:
                return [with_value(child, self.moved[offset])]
            return [] if child.id in _STALE_IN_CUE else [child.span]

        return self.writer.edited(parent, edit)
