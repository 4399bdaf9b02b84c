"""This dropper takes boxes and samples out of an MP4 or QuickTime file that is not fragmented.

The splicer's writer makes the new sample tables. A sample that stays lasts until the next one that
stays, and a track that loses its first samples starts as early as it did.
"""

from collections.abc import Hashable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.dropping.parts import Part, PartKind, keys_of
from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.mp4.boxes import Box, top_level
from corpus_tasks.media.mp4.sample_choice import ClipTrack
from corpus_tasks.media.mp4.sample_tables import Mp4Track, entries, timescale_of
from corpus_tasks.media.mp4.splice import DAMAGED_TABLE_ERRORS, ClipWriter, read_moov
from media_common.mp4_boxes import BoxLocation

_NEEDED = (b"ftyp", b"moov", b"mdat")
_PADDING = (b"free", b"skip", b"wide")
_METADATA = (b"udta", b"meta", b"uuid")
_DATED = (b"mvhd", b"tkhd", b"mdhd")
_DATES = "dates"
# The writer holds every sample in memory, at some 250 bytes each.
_MOST_SAMPLES = 500_000


def parts(source: Path) -> Iterator[Part]:
    """Yield the file's parts. A box in `moov` has the indexes that lead to it as its key."""
    with _opened(source) as (_, places, moov):
        tracks = _tracks(moov)
        for place in places:
            if place.kind not in _NEEDED:
                yield _box_part(place.kind, place.start, place.end - place.start)
        yield from _metadata(moov)
        if moov.rewritten(_undated) != moov:
            yield Part(PartKind.TAGS, _DATES, 0, name="the dates")
        for at, track in tracks.items():
            yield Part(PartKind.TRACK, (at,), len(bytes(track.box)), at)
            table = track.box.find(b"mdia", b"minf", b"stbl", b"stss")
            keys = set(entries(table.body, 4)) if table else None
            for sample in track.table.samples(0, track.table.count):
                is_key = keys is None or sample.number + 1 in keys
                yield Part(PartKind.PACKET, ("sample", at, sample.number), sample.size, at, is_key)


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    keys = keys_of(dropped)
    with _opened(source) as (file, places, moov), target.open("wb") as out:
        tracks = _tracks(moov)
        gone = {track.id for at, track in tracks.items() if (at,) in keys}
        moov = _without(moov, (), keys).rewritten(lambda box: _unreferenced(box, gone))
        moov = moov.rewritten(_undated) if _DATES in keys else moov
        boxes = (box for box in moov.children if box.kind == b"trak")
        kept = [
            _clip_track(replace(track, box=next(boxes)), at, keys)
            for at, track in tracks.items()
            if (at,) not in keys
        ]
        ClipWriter(file, [each for each in places if each.start not in keys], moov, kept).write(out)


@contextmanager
def _opened(source: Path) -> Iterator[tuple[FileReader, list[BoxLocation], Box]]:
    with source.open("rb") as opened:
        try:
            file, places = FileReader(opened), top_level(source)
            yield file, places, read_moov(file, places)
        except DAMAGED_TABLE_ERRORS as error:
            raise CannotCut(f"the file's sample tables are damaged ({error})") from error


def _tracks(moov: Box) -> dict[int, Mp4Track]:
    timescale = timescale_of(moov.need(b"mvhd"))
    boxes = ((at, box) for at, box in enumerate(moov.children) if box.kind == b"trak")
    tracks = {at: Mp4Track.read(box, timescale) for at, box in boxes}
    if sum(track.table.count for track in tracks.values()) > _MOST_SAMPLES:
        raise CannotCut(f"the file has more than {_MOST_SAMPLES} samples")
    return tracks


def _metadata(parent: Box, path: tuple[int, ...] = ()) -> Iterator[Part]:
    for at, box in enumerate(parent.children):
        is_listed = box.kind == b"udta" and (inside := Box.parse(box.kind, box.body).children)
        if is_listed:
            for number, child in enumerate(inside):
                yield _box_part(child.kind, (*path, at, number), len(bytes(child)))
        elif box.kind in _METADATA + _PADDING:
            yield _box_part(box.kind, (*path, at), len(bytes(box)))
        else:
            yield from _metadata(box, (*path, at))


def _box_part(kind: bytes, key: Hashable, size: int) -> Part:
    if kind in _PADDING:
        return Part(PartKind.FILLER, key, size)
    what = PartKind.CHAPTERS if kind == b"chpl" else PartKind.TAGS
    return Part(what, key, size, name=f"a {kind.decode('latin-1')} box")


def _without(parent: Box, path: tuple[int, ...], keys: Set[Hashable]) -> Box:
    children = []
    for at, box in enumerate(parent.children):
        if (*path, at) in keys:
            continue
        if box.kind != b"udta":
            children.append(_without(box, (*path, at), keys))
        elif (
            fewer := _without(whole := Box.parse(box.kind, box.body), (*path, at), keys)
        ) == whole:
            children.append(box)
        elif fewer.children:
            children.append(fewer)
    return replace(parent, children=tuple(children))


def _unreferenced(box: Box, gone: Set[int]) -> Box:
    """Return a `tref` without its references to tracks that have gone, and any other box as is."""
    if box.kind != b"tref" or not gone:
        return box
    lists = []
    for child in Box.parse(box.kind, box.body).children:
        named = (child.body[at : at + 4] for at in range(0, len(child.body), 4))
        if left := b"".join(each for each in named if int.from_bytes(each) not in gone):
            lists.append(Box(child.kind, left))
    return Box(box.kind if lists else b"free", children=tuple(lists))


def _undated(box: Box) -> Box:
    if box.kind not in _DATED:
        return box
    width = 16 if box.body[0] else 8
    return replace(box, body=box.body[:4] + bytes(width) + box.body[4 + width :])


def _clip_track(track: Mp4Track, at: int, keys: Set[Hashable]) -> ClipTrack:
    every = track.table.samples(0, track.table.count)
    kept = [sample for sample in every if ("sample", at, sample.number) not in keys]
    if not track.is_pcm:  # Uncompressed sound lasts as long as its bytes do.
        kept[:-1] = [one._replace(duration=after.dts - one.dts) for one, after in pairwise(kept)]
    skip = max(kept[0].delay, 0) if kept and kept[0].number else track.skip
    return ClipTrack(track, track.wait, skip, kept)
