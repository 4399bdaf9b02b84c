"""This module removes what a remux added to a clip. It edits in place, so never pass a sample.

Elements turn into Voids of the same length, so nothing moves and every position stays right.
"""

from collections.abc import Callable
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id, OutputBytes, void
from corpus_tasks.media.matroska.segment import Segment, seek_target

# An edit gives the new bytes of a top-level element, or None to leave it alone.
_Edit = Callable[[Segment, Element], bytes | None]


def strip_ietf_languages(clip: Path) -> None:
    """Leave each track with its ISO 639 language only."""
    _edit_in_place(clip, _without_ietf_languages)


def strip_tags(clip: Path) -> None:
    _edit_in_place(clip, _without_tags)


def _without_ietf_languages(segment: Segment, section: Element) -> bytes | None:
    def entry(track: Element) -> OutputBytes:
        if track.id != Id.TRACK_ENTRY:
            return track.span
        return _voiding(segment.source, track, lambda child: child.id == Id.LANGUAGE_IETF)

    return segment.source.edited(section, entry) if section.id == Id.TRACKS else None


def _without_tags(segment: Segment, section: Element) -> bytes | None:
    def names_tags(entry: Element) -> bool:
        target = seek_target(segment, entry)
        return target is not None and target[0] == Id.TAGS

    if section.id == Id.SEEK_HEAD:
        return _voiding(segment.source, section, names_tags)
    return void(len(section.span)) if section.id == Id.TAGS else None


def _voiding(source: EbmlFile, parent: Element, unwanted: Callable[[Element], bool]) -> bytes:
    return source.edited(parent, lambda c: void(len(c.span)) if unwanted(c) else c.span)


def _edit_in_place(clip: Path, edit: _Edit) -> None:
    with clip.open("r+b") as file:
        try:
            changes = _changes_by_offset(Segment.find(EbmlFile(file)), edit)
        except CannotCut as reason:
            raise CannotCut(f"{clip.name} cannot be edited: {reason}.") from None
        for offset, content in changes.items():
            file.seek(offset)
            file.write(content)


def _changes_by_offset(segment: Segment, edit: _Edit) -> dict[int, bytes]:
    changes: dict[int, bytes] = {}
    content: list[OutputBytes] = []
    for part in segment.walk():
        if edited := isinstance(part, Element) and edit(segment, part):
            changes[part.span.start] = edited
        content.append(edited or part.span)
    return {segment.element.body: segment.source.crc_element(segment.element, content)} | changes
