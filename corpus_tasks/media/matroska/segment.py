"""This module walks the top level of a file, and accounts for every byte, however damaged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.clusters import MatroskaCluster, cluster_time, readable_end
from corpus_tasks.media.matroska.ebml import SECTIONS, EbmlFile, Element, Id, encode_id

_SECTION_START = re.compile(b"|".join(re.escape(encode_id(name)) for name in sorted(SECTIONS)))
_SEARCH_STEP = 16 << 10
_ELEMENTS_BEFORE_SEGMENT = 16


@dataclass(frozen=True, slots=True)
class UnreadableBytes:
    """These bytes lie between two elements of the top level, and belong to neither."""

    span: range


Part = MatroskaCluster | Element | UnreadableBytes


@dataclass(frozen=True, slots=True)
class Segment:
    """A file's Segment element, which holds everything but the EBML header."""

    source: EbmlFile
    element: Element  # ends where the segment really does
    missing: int  # bytes that its size claims beyond the end of the file

    @classmethod
    def find(cls, source: EbmlFile) -> Self:
        first = source.element(0)
        if not first or first.id != Id.EBML:
            raise CannotCut("it is not Matroska")
        before = islice(source.elements(0, source.size), _ELEMENTS_BEFORE_SEGMENT)
        for start in (element.end for element in before):
            if (header := source.element(start)) and header.id == Id.SEGMENT:
                end = min(header.end, source.size) if header.sized else source.size
                return cls(source, header._replace(end=end), max(header.end - end, 0))
        raise CannotCut("it has no Matroska segment")

    def walk(self, start: int | None = None) -> Iterator[Part]:
        position = self.source.content_start(self.element) if start is None else start
        while position < self.element.end:
            part: Part | None = self.cluster_at(position) or self.section_at(position)
            if part is None:
                part = UnreadableBytes(
                    range(position, self._next_section(position + 1, self.element.end))
                )
            yield part
            position = part.span.stop

    def has_cluster_at(self, position: int) -> bool:
        header = self.source.element(position)
        return header is not None and cluster_time(self.source, header) is not None

    def cluster_at(self, position: int) -> MatroskaCluster | None:
        header = self.source.element(position)
        if not header or (time := cluster_time(self.source, header)) is None:
            return None
        if header.body > self.element.end:
            return None
        if not header.sized:
            end = readable_end(self.source, header, self.element.end)
            return MatroskaCluster(header._replace(end=end), time, missing=0)
        if self._is_boundary(header.end):
            return MatroskaCluster(header, time, missing=0)
        # Either the size is wrong or what follows is, so the children must say where it ends.
        limit = min(header.end, self.element.end)
        end = self._next_section(readable_end(self.source, header, limit), limit)
        return MatroskaCluster(header._replace(end=end), time, missing=header.end - end)

    def section_at(self, position: int) -> Element | None:
        """Return the whole top-level element at `position`, unless it is a cluster."""
        found = self.source.element(position)
        if not found or not found.sized or found.end > self.element.end or found.id == Id.CLUSTER:
            return None
        return found if found.id in SECTIONS or found.id == Id.VOID else None

    def _is_boundary(self, position: int) -> bool:
        if position >= self.element.end:
            return position == self.element.end
        following = self.source.element(position)
        return following is not None and following.id in SECTIONS

    def _next_section(self, start: int, limit: int) -> int:
        for offset in range(start, limit, _SEARCH_STEP):
            # Three bytes more, for an ID that lies across two steps.
            for match in _SECTION_START.finditer(self.source.read(offset, _SEARCH_STEP + 3)):
                if self._opens_section(position := offset + match.start()):
                    return min(position, limit)
        return limit

    def _opens_section(self, position: int) -> bool:
        """Return whether a section starts here. An ID alone may turn up in a payload by chance."""
        if section := self.section_at(position):
            return self._is_boundary(section.end) or any(self.source.children(section))
        return self.has_cluster_at(position)


def seek_target(segment: Segment, entry: Element) -> tuple[int, int] | None:
    """Return the ID that an entry of a seek head promises, and its offset in the file."""
    identity = segment.source.field(entry, Id.SEEK_ID)
    position = segment.source.field(entry, Id.SEEK_POSITION)
    if entry.id != Id.SEEK or identity is None or position is None:
        return None
    return identity, segment.element.body + position
