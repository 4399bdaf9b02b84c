"""Lets a run with nothing to do end at once: it opens no store, and imports no model.

A run that ends well leaves the list of everything that it looked at, and one hash of their stat
signatures. While that hash holds, the same tasks would come to the same result.
"""

import contextlib
import json
import os
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import corpus_tasks
from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.model.layout import Layout


class Stamp(NamedTuple):
    tasks: list[str]
    surroundings: str
    trees: list[str]
    files: list[str]
    fingerprint: str
    summary: str
    reminders: list[str]


def valid_stamp(layout: Layout, tasks: Collection[str], stats: StatIndex) -> Stamp | None:
    """Return the last run's stamp if nothing has changed since. `stats` keeps what was seen."""
    try:
        stamp = Stamp(*json.loads(layout.stamp.read_bytes()))
        if not (set(tasks) <= set(stamp.tasks) and stamp.surroundings == _surroundings(layout)):
            return None
        for folder in stamp.trees:
            stats.tree(Path(folder))
        for file in stamp.files:
            stats.note(Path(file))
    except (OSError, ValueError, TypeError):
        return None
    return stamp if stats.fingerprint() == stamp.fingerprint else None


def leave_stamp(
    layout: Layout, tasks: Sequence[str], stats: StatIndex, summary: str, reminders: Sequence[str]
) -> None:
    trees, files = ([str(path) for path in paths] for paths in (stats.trees, stats.files))
    stamp = Stamp(
        [*tasks], _surroundings(layout), trees, files, stats.fingerprint(), summary, [*reminders]
    )
    with contextlib.suppress(OSError):
        write_atomically(layout.stamp, json.dumps(stamp).encode())


def _surroundings(layout: Layout) -> str:
    """Return what else a run depends on, with the date since the summary tells a build's age."""
    code = max(
        os.stat(f"{folder}/{name}").st_ctime_ns
        for package in ("corpus_tasks", "media_common")
        for folder, _, names in os.walk(Path(corpus_tasks.__file__).parent.with_name(package))
        for name in names
        if name.endswith(".py")
    )
    paths = [os.environ.get(name) for name in ("PATH", "LD_LIBRARY_PATH")]
    return repr((layout.root, code, paths, time.strftime("%F")))
