"""How the exports of two sets of tools differ, field by field."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus_tasks.errors import BadFile

ABSENT = "(absent)"


@dataclass(frozen=True, slots=True, order=True)
class Change:
    file: str
    field: str
    old: str
    new: str


def version_folders(top: Path) -> list[Path]:
    """Return the folder of each set of tools, the oldest first."""
    folders = (listing.parent for listing in top.glob("*/tools.json"))
    return sorted(folders, key=lambda at: ([*map(int, re.findall("[0-9]+", at.name))], at.name))


def differences(old: Path, new: Path) -> dict[Change, list[str]]:
    """Return each change with the exports that show it. Sidecars only repeat the reports."""
    found: dict[Change, list[str]] = defaultdict(list)
    before, after = ({at.name for at in side.iterdir() if at.is_dir()} for side in (old, new))
    for name in sorted(before | after):
        if name in before and name in after:
            changes = [*_changes(old / name, new / name)]
        else:
            changes = [
                Change("", "", *("present" if name in s else ABSENT for s in (before, after)))
            ]
        for change in changes:
            found[change].append(name)
    return dict(sorted(found.items()))


def _changes(old: Path, new: Path) -> Iterator[Change]:
    files = (file for side in (old, new) for file in side.iterdir())
    for name in {file.name for file in files if file.suffix in (".json", ".txt")}:
        before, after = _fields(old / name), _fields(new / name)
        for field in before | after:
            if before.get(field) != after.get(field):
                yield Change(name, field, before.get(field, ABSENT), after.get(field, ABSENT))


def _fields(file: Path) -> dict[str, str]:
    if not file.exists():
        return {}
    text = file.read_text(encoding="utf-8", errors="replace")
    if file.suffix == ".txt":
        return {f"line {number}": line for number, line in enumerate(text.splitlines(), 1)}
    try:
        return dict(_flattened(json.loads(text), ""))
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{file}: damaged ({error}). Restore it, or delete it.") from None


def _flattened(value: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{place}.{key}" if place else key)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _flattened(inner, f"{place}[{index}]")
    else:
        yield place, json.dumps(value)
