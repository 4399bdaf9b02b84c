"""This module reads what a container declares of its tracks, where ffprobe does not tell.

ffprobe does not read IETF languages. Where a container and its bitstream disagree on the colours,
ffprobe 5.1 reports the bitstream's and 8 the container's. Here the container's always count.
"""

import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.ebml import EbmlFile, Element, Id
from corpus_tasks.media.matroska.segment import Segment, seek_target
from corpus_tasks.media.mp4.boxes import Box, top_level

# This has the keys of ffprobe's streams, and `ietf_language`.
Declared = dict[str, str]

# ffmpeg makes a stream of these kinds of Matroska track: video, audio, subtitle, metadata.
_TRACK_TYPES = (1, 2, 17, 33)
_VIDEO, _COLOUR = 0xE0, 0x55B0
_PRIMARIES, _TRANSFER, _MATRIX, _RANGE = 0x55BB, 0x55BA, 0x55B1, 0x55B9
_LONGEST_LANGUAGE = 64
_LARGEST_MOOV = 256 << 20
# These are the head of a sample description, and the fixed fields of its first entry if that is
# video.
_BEFORE_VIDEO_BOXES = 8 + 86
# These are the code points of ITU-T H.273 in order, as ffprobe names them. A dash has no name.
_COLOUR_NAMES = {
    "color_primaries": "- bt709 - - bt470m bt470bg smpte170m smpte240m film bt2020 smpte428 "
    "smpte431 smpte432",
    "color_transfer": "- bt709 - - bt470m bt470bg smpte170m smpte240m linear log100 log316 "
    "iec61966-2-4 bt1361e iec61966-2-1 bt2020-10 bt2020-12 smpte2084 smpte428 arib-std-b67",
    "color_space": "- bt709 - - fcc bt470bg smpte170m smpte240m ycgco bt2020nc bt2020c smpte2085 "
    "chroma-derived-nc chroma-derived-c ictcp",
    "color_range": "- tv pc",
}


def declared_by(container: str, path: Path) -> list[Declared]:
    """Return what the container declares of each of ffprobe's streams, if it can be read."""
    with suppress(CannotCut):
        if container == "matroska":
            return _in_matroska(path)
        if container in ("mp4", "mov"):
            return _in_mp4(path)
    return []


def _colours(codes: Iterable[int | None]) -> Declared:
    """Return the names of the codes for the primaries, the transfer, the matrix and the range."""
    named = (
        (key, dict(enumerate(names.split())).get(code or 0, "-"))
        for (key, names), code in zip(_COLOUR_NAMES.items(), codes, strict=False)
    )
    return {key: name for key, name in named if name != "-"}


def _in_matroska(path: Path) -> list[Declared]:
    with path.open("rb") as file:
        source = EbmlFile(file)
        tracks = _tracks_section(Segment.find(source))
        return [
            _in_track_entry(source, entry)
            for entry in (source.children(tracks, Id.TRACK_ENTRY) if tracks else ())
            if source.field(entry, Id.TRACK_TYPE) in _TRACK_TYPES
        ]


def _in_track_entry(source: EbmlFile, entry: Element) -> Declared:
    def inside(parents: Sequence[Element], wanted: int) -> list[Element]:
        return [each for parent in parents for each in source.children(parent) if each.id == wanted]

    colour = inside(inside([entry], _VIDEO), _COLOUR)
    fields = (inside(colour, wanted) for wanted in (_PRIMARIES, _TRANSFER, _MATRIX, _RANGE))
    tag = source.child(entry, Id.LANGUAGE_IETF)
    text = source.read(tag.body, min(tag.size, _LONGEST_LANGUAGE)) if tag else b""
    language = {"ietf_language": text.rstrip(b"\0").decode(errors="replace")}
    return language | _colours(source.uint(found[0]) if found else None for found in fields)


def _tracks_section(segment: Segment) -> Element | None:
    """Return the list of tracks, which an editor may have moved behind the clusters."""
    for part in segment.walk():
        if isinstance(part, Element) and part.id == Id.TRACKS:
            return part
        if isinstance(part, Element) and part.id == Id.SEEK_HEAD:
            targets = (seek_target(segment, entry) for entry in segment.source.children(part))
            for identity, position in filter(None, targets):
                found = segment.section_at(position) if identity == Id.TRACKS else None
                if found and found.id == Id.TRACKS:
                    return found
    return None


def _in_mp4(path: Path) -> list[Declared]:
    place = next((place for place in top_level(path) if place.kind == b"moov"), None)
    if not place:
        return []
    with path.open("rb") as file:
        body = EbmlFile(file).read(place.body, min(place.end - place.body, _LARGEST_MOOV))
    return [_in_trak(box) for box in Box.parse(b"moov", body).children if box.kind == b"trak"]


def _in_trak(trak: Box) -> Declared:
    description = trak.need(b"mdia", b"minf", b"stbl", b"stsd").body
    for box in Box.parse(b"", description[_BEFORE_VIDEO_BOXES:]).children:
        if box.kind == b"colr" and box.body.startswith((b"nclx", b"nclc")):
            form, *codes, flags = struct.unpack_from(">4s3HB", box.body.ljust(11, b"\0"))
            return _colours([*codes, 1 + (flags >> 7) if form == b"nclx" else None])
    return {}
