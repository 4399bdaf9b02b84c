"""Observes files so that what is seen on a twin can be committed, and is the same on any machine.

A build may print its own paths, as a traceback does, and those name a user and a machine.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from corpus_tasks.check.corpus_files import TWIN
from corpus_tasks.check.observer import IsExpected, Observed, Observer, Watch
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.model.stability import Repeats

_STEP = r"""/[^\s/"']+"""


def observe_publicly(
    observer: Observer,
    files: Mapping[str, HashedFile],
    is_expected: IsExpected | None,
    repeats: Callable[[str], Repeats],
    watch: Watch | None = None,
) -> Observed:
    """Return what `Observer.observe` does, with no folder of this machine in a twin's findings."""
    root = observer.workspace.layout.root

    def public(name: str, seen: Observation) -> Observation:
        return without_folders(seen, root) if name.startswith(TWIN) else seen

    def watch_one(name: str, observed: Observed) -> bool:
        seen = {name: public(name, observed.seen[name])} if name in observed.seen else {}
        return bool(watch and watch(name, replace(observed, seen=seen)))

    observed = observer.observe(
        files,
        is_expected and (lambda name, seen: is_expected(name, public(name, seen))),
        repeats,
        watch=watch and watch_one,
    )
    return replace(observed, seen={name: public(name, s) for name, s in observed.seen.items()})


@cache
def folders_pattern(*known: Path) -> re.Pattern[str]:
    """Return a pattern for the folders of any absolute path. Only `known` ones may hold spaces."""
    forms = {form for path in known if path.name for form in (str(path), shape_of(str(path)))}
    own = "|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)"
    folders = rf"(?:{_STEP})*(?=/)"
    return re.compile(rf"(?:{own})(?![\w-])(?:{folders})?|(?<![\w>}}./]){_STEP}{folders}")


def without_folders(seen: Observation, root: Path) -> Observation:
    """Return the observation with `<DIR>` for a path's folders, as a run's own are masked."""
    folders = folders_pattern(root, Path.home())

    def masked(value: Any) -> Any:
        if isinstance(value, str):
            return folders.sub("<DIR>", value)
        return tuple(map(masked, value)) if isinstance(value, tuple) else value

    return Observation.model_validate(
        {name: masked(getattr(seen, name)) for name in Observation.model_fields}
    )
