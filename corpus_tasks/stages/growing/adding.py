"""Copies files of a library into full/, under names that no sample has."""

import os
import shutil
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from corpus_tasks.engine.files import replacing
from corpus_tasks.engine.hashed_file import HashedFile, stem_of
from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.errors import CorpusError
from corpus_tasks.stages.growing.looks import hashed
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

_LONGEST_NAME_BYTES = 255
# This much stays free, so that the catalog can still be written.
_MARGIN_BYTES = 16 << 20


def add_samples(workspace: Workspace, files: Mapping[str, HashedFile]) -> dict[str, str]:
    """Copy these files with their sidecars, and return the new name of each that was copied."""
    full, added = workspace.layout.full, dict[str, str]()
    full.mkdir(exist_ok=True)
    needed = sum(each.size for file in files.values() for each in (file, *file.sidecars))
    if needed + _MARGIN_BYTES > (free := shutil.disk_usage(full).free):
        room = f"they need {(needed + _MARGIN_BYTES) / 1e6:,.0f} MB, and it has {free / 1e6:,.0f}"
        workspace.journal.problem("full/", f"no file was added, since {room}. Free some space.")
        return added

    def add(name: str, file: HashedFile) -> None:
        file = hashed(file, workspace.file_cache)
        # The sample comes last, so that it is never there without its sidecars.
        for base_name, each in {**file.named_sidecars, file.name: file}.items():
            _copy(each, full / base_name)
            workspace.file_cache.wrote(full / base_name, each.digest)
        added[name] = file.name

    # Rules may name a sample by its base name, so those in folders count too.
    in_folders = (name.rpartition("/")[2] for name in workspace.file_cache.stats.tree(full).files)
    taken, jobs = {*map(_folded, (*os.listdir(full), *in_folders))}, []
    for name, file in files.items():
        renamed = replace(file, name=_free_name(file, taken))
        taken.update(map(_folded, (renamed.name, *renamed.named_sidecars)))
        jobs.append(Job(name, file.size, partial(add, name, renamed)))
    workspace.jobs.run("copy", jobs)
    return added


def _free_name(file: HashedFile, taken: Collection[str]) -> str:
    """Return a name whose stem no other file has, since tools name their outputs by the stem."""
    stem = stem_of(file.name)
    extension = file.name.removeprefix(stem)
    longest = max(len(os.fsencode(end)) for end in (extension, *(at.name for at in file.sidecars)))
    for number in count(1):
        mark = f" [{number}]" if number > 1 else ""
        while len(os.fsencode(stem + mark)) + longest > _LONGEST_NAME_BYTES:
            stem = stem[:-1]
        start = _folded(f"{stem}{mark}.")
        if not any(f"{name}.".startswith(start) for name in taken):
            break
    return stem + mark + extension


def _folded(name: str) -> str:
    """Return a name as a file system may see it."""
    return unicodedata.normalize("NFC", name).casefold()


def _copy(file: HashedFile, target: Path) -> None:
    with replacing(target) as copy:
        file.copy_to(copy)
        with copy.open("rb") as written:
            os.fsync(written.fileno())  # Now, so that no time passes after the checks.
        if hash_file(copy) != file.digest:
            raise CorpusError("its copy differs from it, so it was not added. Check both disks.")
        if os.path.lexists(target):
            raise CorpusError(f"full/{target.name} has just appeared, and was kept. Run again.")
