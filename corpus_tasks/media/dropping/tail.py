"""This dropper takes the end off a file that nothing can parse, so its own header always stays."""

from collections.abc import Iterator, Set
from pathlib import Path

from corpus_tasks.media.dropping.parts import Part, PartKind
from corpus_tasks.media.file_reader import FileReader

# Less than this may no longer say what kind of file it is.
_FEWEST_BYTES = 512
_MOST_PIECES = 1024


def parts(source: Path) -> Iterator[Part]:
    """Yield pieces of one size, as packets that each need all earlier ones. A key is an offset."""
    size = source.stat().st_size
    step = max(size // _MOST_PIECES, _FEWEST_BYTES)
    for start in range(0, size, step):
        yield Part(PartKind.PACKET, start, min(step, size - start), keyframe=False)


def write_without(source: Path, dropped: Set[Part], target: Path) -> None:
    with source.open("rb") as opened, target.open("wb") as out:
        file = FileReader(opened)
        out.writelines(file.between(0, file.size - sum(part.size for part in dropped)))
