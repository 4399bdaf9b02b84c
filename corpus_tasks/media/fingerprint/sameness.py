"""This module hashes an output so that two with one hash have one fingerprint.

A Matroska muxer writes the date and some random ids, so two runs never give the same bytes. No
fingerprint depends on those, or on the checksums over them, which ffmpeg does not verify.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id
from corpus_tasks.media.matroska.segment import Segment

_TAG, _TARGETS = 0x7373, 0x63C0
_LEVELS = ({Id.INFO, Id.TRACKS, Id.TAGS}, {Id.TRACK_ENTRY, _TAG}, {_TARGETS})
_SEGMENT_UID, _DATE, _TRACK_UID, _TAG_TRACK_UID = 0x73A4, 0x4461, 0x73C5, 0x63C5
# A smaller id was not drawn at random.
_RANDOM_FROM = 1 << 32


def hash_without_chance(path: Path) -> str:
    """Return the hash of a small file, without the bytes that a muxer chooses anew each time."""
    content = bytearray(path.read_bytes())
    numbers: dict[int, int] = {}
    with suppress(CannotCut), path.open("rb") as file:
        source = EbmlFile(file)
        sections = (part for part in Segment.find(source).walk() if isinstance(part, Element))
        for element in _fields(source, sections, 0):
            is_uid = element.id in (_TRACK_UID, _TAG_TRACK_UID) and element.size <= 8
            if element.id in (_SEGMENT_UID, _DATE, Id.CRC):
                content[element.body : element.end] = bytes(element.size)
            elif is_uid and (uid := source.uint(element)) >= _RANDOM_FROM:
                # Ids are numbered in order, so that it still counts which track a tag is about.
                number = numbers.setdefault(uid, _RANDOM_FROM + len(numbers))
                content[element.body : element.end] = number.to_bytes(element.size)
    return hash_bytes(bytes(content))


def _fields(source: EbmlFile, parents: Iterable[Element], level: int) -> Iterator[Element]:
    """Yield the elements inside the header sections, down to the targets of tags."""
    for parent in parents:
        if level < len(_LEVELS) and parent.id in _LEVELS[level]:
            children = [*source.children(parent)]
            yield from children
            yield from _fields(source, children, level + 1)
