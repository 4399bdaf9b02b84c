"""Gathers every name that is private to a workspace.

Files are searched as text rather than parsed, since error messages quote a damaged file.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from corpus_tasks.check.baseline import PUBLIC_FOLDERS, local_salt
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import BASELINE, RULES
from corpus_tasks.model.reading import JSON_STRING
from corpus_tasks.model.rules import OWN_KEYS
from corpus_tasks.workspace.samples import OUR_FILES
from corpus_tasks.workspace.workspace import Workspace

_FILE = re.compile(rf'"file": *({JSON_STRING})')
_SALT = re.compile(r'"salt": *"(\w+)"')
_KEY = re.compile(rf"({JSON_STRING})\s*:")


def salt_of(workspace: Workspace) -> str:
    found = _SALT.search(_text(workspace.layout.root / BASELINE))
    return found[1] if found else local_salt(workspace)


def private_names(workspace: Workspace) -> set[str]:
    """Return the names of the samples and clips, including those that only a record still has."""
    layout = workspace.layout
    records, rules = [layout.root / BASELINE, workspace.reduced_catalog], layout.full / RULES
    with contextlib.suppress(CorpusError, OSError):
        records.append(workspace.full_catalog)
        rules = workspace.rules_file
    names = {name for path in records for name in _strings(_FILE, path)}
    for folder in PUBLIC_FOLDERS.values():
        names -= set(_strings(_FILE, layout.root / folder / BASELINE))
    names.update({*_strings(_KEY, rules)} - OWN_KEYS)
    for manifest in layout.snapshots.glob("*.json"):
        paths = (path.partition("/") for path in _strings(_FILE, manifest))
        names.update(name for top, _, name in paths if top in ("full", "reduced"))
    for collection in (layout.full, layout.reduced):
        try:
            names.update(workspace.file_cache.stats.tree(collection).files)
        except CorpusError:  # It names a folder that cannot be listed.
            names.update(str(path.relative_to(collection)) for path in collection.rglob("*"))
    return names - OUR_FILES


def _strings(pattern: re.Pattern[str], path: Path) -> Iterator[str]:
    for literal in set(pattern.findall(_text(path))):
        with contextlib.suppress(ValueError):
            yield json.loads(literal)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
