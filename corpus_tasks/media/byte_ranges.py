"""This cutter copies ranges of bytes, for a file that nothing can parse."""

from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.model.windows import Window


def copy_ranges(source: Path, ranges: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write these ranges one after another. No span of time is known to be kept."""
    with source.open("rb") as file, target.open("wb") as writer:
        reader = FileReader(file)
        for start, end in ranges:
            writer.writelines(reader.between(int(start), int(end)))
    return ()
