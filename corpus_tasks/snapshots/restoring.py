"""Writes a snapshot's files into a folder, and never over a file that is there."""

import os
from collections.abc import Mapping
from pathlib import Path

from corpus_tasks.engine.files import replacing
from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.errors import CorpusError
from corpus_tasks.snapshots.copies import copy_exactly
from corpus_tasks.subjects.lab import Specimen


def still_to_write(files: Mapping[str, Specimen], to: Path) -> dict[str, Specimen]:
    """A file that is there with the right bytes needs nothing, so a killed restore can go on."""
    wanted = {name: file for name, file in files.items() if not _is_restored(file, to / name)}
    if obstacles := sorted({found for name in wanted if (found := _obstacle(to / name))}):
        more = f", as are {len(obstacles) - 1:,} more" if len(obstacles) > 1 else ""
        raise CorpusError(
            f"{obstacles[0]} is in the way{more}. Nothing was written. "
            "Restore into an empty folder."
        )
    return wanted


def write_new(file: Specimen, target: Path) -> None:
    with replacing(target) as arriving:
        copy_exactly(file, arriving)
        if os.path.lexists(target):
            raise CorpusError(f"{target} appeared meanwhile, and was left as it is.")


def _is_restored(file: Specimen, target: Path) -> bool:
    same_size = target.is_file() and target.stat().st_size == file.size
    return same_size and hash_file(target) == file.digest


def _obstacle(target: Path) -> Path | None:
    if os.path.lexists(target):
        return target
    return next((at for at in target.parents if os.path.lexists(at) and not at.is_dir()), None)
