"""Reads the traits that ffmpeg's summary lacks from a few of the file's own bytes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.matroska.block_index import read_tracks
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id
from corpus_tasks.media.matroska.segment import Segment, seek_target
from corpus_tasks.media.mp4.boxes import top_level
from media_common.h264 import allows_fields

TRUNCATED = "truncated"

# These open the messages that each picture carries, in whatever codec: ATSC A/53 captions after an
# ITU-T T.35 header or an MPEG-2 start code, and the T.35 header of SMPTE ST 2094-40.
_IN_PICTURES = {
    "closed captions": (b"\x00\x31GA94\x03", b"\x01\xb2GA94\x03"),
    "hdr10+": (b"\xb5\x00\x3c\x00\x01\x04",),
}
# This holds the start of a picture or two at the highest bitrates of Blu-ray.
_SEARCHED_BYTES = 1 << 20
# A plain transport stream, one with Blu-ray's timestamps, and one with error correction.
_TS_PACKETS = {188: rb"G.{187}G", 192: rb".{4}G.{191}G", 204: rb"G.{203}G"}


def picture_traits(path: Path) -> list[str]:
    """Return what the pictures in the middle of a file carry."""
    with path.open("rb") as file:
        source = FileReader(file)
        middle = source.read(max(source.size - _SEARCHED_BYTES, 0) // 2, _SEARCHED_BYTES)
    return [trait for trait, marks in _IN_PICTURES.items() if any(m in middle for m in marks)]


def container_traits(path: Path, container: str) -> Iterator[str]:
    """Yield what is unusual in how a container is laid out."""
    with path.open("rb") as file, suppress(CannotCut):
        source = EbmlFile(file)
        if container == "matroska":
            segment = Segment.find(source)
            yield from [TRUNCATED] if segment.missing else ()
            ahead = takewhile(lambda part: isinstance(part, Element), segment.walk())
            sections = [part for part in ahead if isinstance(part, Element)]
            yield from () if _has_cues(segment, sections) else ["no index"]
            yield from ["interlaced flag"] if _has_fields(source, sections) else ()
        elif container == "mp4":
            boxes = top_level(path)
            yield from {"fragmented" for box in boxes if box.kind == b"moof"}
            yield from {TRUNCATED for box in boxes if box.kind == b"mdat" and box.end > source.size}
        elif container == "avi":
            if 8 + int.from_bytes(source.read(4, 4), "little") > source.size:
                yield TRUNCATED
        elif container == "mpegts":
            head = source.read(0, 256)
            sizes = [n for n, start in _TS_PACKETS.items() if re.match(start, head, re.DOTALL)]
            if sizes and all(source.size % size for size in sizes):
                yield TRUNCATED


def _has_fields(source: EbmlFile, sections: Sequence[Element]) -> bool:
    """Return whether H.264 is coded as interlaced. ffmpeg believes a header that denies it."""
    lists = (read_tracks(source, each) for each in sections if each.id == Id.TRACKS)
    tracks = (track for each in lists for track in each.values())
    return any(t.codec == b"V_MPEG4/ISO/AVC" and allows_fields(t.codec_private) for t in tracks)


def _has_cues(segment: Segment, ahead: Sequence[Element]) -> bool:
    """Return whether a player finds the cues: before the clusters, or through a seek head."""
    sections = [*ahead]
    for _ in range(2):  # One seek head may lead to a second.
        heads = [section for section in sections if section.id == Id.SEEK_HEAD]
        entries = (entry for head in heads for entry in segment.source.children(head))
        targets = filter(None, (seek_target(segment, entry) for entry in entries))
        found = (segment.section_at(at) for name, at in targets if name in (Id.CUES, Id.SEEK_HEAD))
        sections += filter(None, found)
    return any(section.id == Id.CUES for section in sections)
