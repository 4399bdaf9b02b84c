"""This dropper takes ID3 and APE tags, with their pictures, off the ends of a sound file."""

from collections.abc import Iterator, Set
from pathlib import Path

from corpus_tasks.media.dropping.parts import Part, PartKind, keys_of
from corpus_tasks.media.file_reader import FileReader

_HEADER = 10
_HAS_FOOTER = 0x10
_ID3V1_SIZE = 128
_APE_FOOTER = 32
_APE_HAS_HEADER = 0x80


def parts(source: Path) -> Iterator[Part]:
    with source.open("rb") as opened:
        for span, name in _tags(FileReader(opened)):
            yield Part(PartKind.TAGS, span.start, len(span), name=name)


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    with source.open("rb") as opened, target.open("wb") as out:
        file, keys, end = FileReader(opened), keys_of(dropped), 0
        for span, _ in sorted(_tags(file), key=lambda tag: tag[0].start):
            if span.start in keys:
                out.writelines(file.between(end, span.start))
                end = span.stop
        out.writelines(file.between(end, file.size))


def sound_start(file: FileReader) -> int:
    """Return the offset that follows the ID3v2 tags at the start of a file."""
    return max((span.stop for span in _leading(file)), default=0)


def _tags(file: FileReader) -> Iterator[tuple[range, str]]:
    yield from ((span, "an ID3v2 tag") for span in _leading(file))
    start, end = sound_start(file), file.size
    if end - _ID3V1_SIZE > start and file.read(end - _ID3V1_SIZE, 3) == b"TAG":
        yield range(end - _ID3V1_SIZE, end), "an ID3v1 tag"
        end -= _ID3V1_SIZE
    footer = file.read(end - _APE_FOOTER, _APE_FOOTER) if end - _APE_FOOTER > start else b""
    if footer.startswith(b"APETAGEX"):
        size = int.from_bytes(footer[12:16], "little")
        size += _APE_FOOTER * bool(footer[23] & _APE_HAS_HEADER)
        if _APE_FOOTER <= size < end - start:
            yield range(end - size, end), "an APE tag"


def _leading(file: FileReader) -> Iterator[range]:
    at = 0
    while len(header := file.read(at, _HEADER)) == _HEADER and header.startswith(b"ID3"):
        size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(header[6:])))
        end = at + size + _HEADER * (2 if header[5] & _HAS_FOOTER else 1)
        if end >= file.size:
            return
        yield range(at, end)
        at = end
