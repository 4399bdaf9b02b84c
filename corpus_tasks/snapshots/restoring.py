"""Writes a snapshot's files into a folder, and never over a file that is there."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from corpus_tasks.engine.files import replacing
from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import Layout
from corpus_tasks.snapshots.copies import copy_exactly


def still_to_write(files: Mapping[str, HashedFile], to: Path) -> dict[str, HashedFile]:
    """Return the files that are not yet restored, and raise if anything is in their way.

    A file that is there with the right bytes needs nothing, so a killed restore can go on.
    """
    wanted = {name: file for name, file in files.items() if not _is_restored(file, to / name)}
    if obstacles := sorted({found for name in wanted if (found := _obstacle(to / name))}):
        more = f", as are {len(obstacles) - 1:,} more" if len(obstacles) > 1 else ""
        raise CorpusError(
            f"{obstacles[0]} is in the way{more}. Nothing was written. "
            "Restore into an empty folder."
        )
    return wanted


def hide_from_git(names: Iterable[str], to: Path, layout: Layout) -> None:
    """Keep these files out of git, except those that the workspace means to be committed."""
    whole = (layout.full.name, layout.reduced.name, layout.synthetic.name, layout.twins.name)
    places = {top if (top := name.partition("/")[0]) in whole else name for name in names}
    if to.resolve() == layout.root.resolve():
        places -= {layout.settings.name, layout.pin.name, layout.synthetic.name, layout.twins.name}
    for place in sorted(places):
        keep_out_of_git(to / place)


def write_new(file: HashedFile, target: Path) -> None:
    with replacing(target) as arriving:
        copy_exactly(file, arriving)
        if os.path.lexists(target):
            raise CorpusError(f"{target} appeared meanwhile, and was left as it is.")


def _is_restored(file: HashedFile, target: Path) -> bool:
    same_size = target.is_file() and target.stat().st_size == file.size
    return same_size and hash_file(target) == file.digest


def _obstacle(target: Path) -> Path | None:
    if os.path.lexists(target):
        return target
    return next((at for at in target.parents if os.path.lexists(at) and not at.is_dir()), None)
