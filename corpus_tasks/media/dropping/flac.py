"""This dropper takes metadata blocks out of a FLAC file. The frames keep their bytes."""

from collections.abc import Iterator, Set
from pathlib import Path

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.dropping.id3 import sound_start
from corpus_tasks.media.dropping.parts import Part, PartKind, keys_of
from corpus_tasks.media.file_reader import FileReader

_MAGIC = b"fLaC"
_LAST = 0x80
_MOST_BLOCKS = 10_000
_KINDS = {1: PartKind.FILLER, 3: PartKind.FILLER, 5: PartKind.CHAPTERS, 6: PartKind.ATTACHMENT}


def parts(source: Path) -> Iterator[Part]:
    """Yield every block but the first, which describes the stream."""
    with source.open("rb") as opened:
        for kind, span in _blocks(FileReader(opened))[1:]:
            what = _KINDS.get(kind, PartKind.TAGS)
            yield Part(what, span.start, len(span), name="a metadata block")


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    with source.open("rb") as opened, target.open("wb") as out:
        blocks, keys = _blocks(file := FileReader(opened)), keys_of(dropped)
        kept = [(kind, span) for kind, span in blocks if span.start not in keys]
        out.writelines(file.between(0, blocks[0][1].start))
        for kind, span in kept:
            out.write(bytes([kind | _LAST * (span is kept[-1][1])]))
            out.writelines(file.between(span.start + 1, span.stop))
        out.writelines(file.between(blocks[-1][1].stop, file.size))


def _blocks(file: FileReader) -> list[tuple[int, range]]:
    if file.read(at := sound_start(file), len(_MAGIC)) != _MAGIC:
        raise CannotCut("it is not FLAC")
    at += len(_MAGIC)
    blocks: list[tuple[int, range]] = []
    while len(header := file.read(at, 4)) == 4 and len(blocks) < _MOST_BLOCKS:
        span = range(at, at := at + 4 + int.from_bytes(header[1:]))
        blocks.append((header[0] & ~_LAST, span))
        if header[0] & _LAST and at <= file.size:
            return blocks
    raise CannotCut("its metadata blocks do not end")
