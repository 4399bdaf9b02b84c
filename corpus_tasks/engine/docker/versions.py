"""Reads the tool's version from an image's tag or labels, and puts versions in order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

VERSION_LABELS = ("version", "org.opencontainers.image.version")

# Ubuntu's images set this beside their version. Build tools leave it to the manifest.
_BASE_NAME_LABEL = "org.opencontainers.image.ref.name"
_LAST_STEPS = ("CMD ", "ENTRYPOINT ")
# The classic builder starts each step that runs nothing with these words.
_NOTHING_RUN = re.compile(r"^/bin/sh -c #\(nop\) +")
_STAGES = {"dev": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2, "pre": 3, "preview": 3, "rc": 4}
_RELEASE = 5
_VERSION = re.compile(
    r"(?P<prefix>\D*)(?P<numbers>\d+(?:[._-]\d+)*)(?![\da-f]{4})"  # not the start of a hash
    rf"(?:[._-]?(?P<stage>{'|'.join(_STAGES)})[._-]?(?P<count>\d*)(?![a-z]))?"
    r"(?:[+-]g?[\da-f]{7,40})?(?P<variant>(?:[._+-][a-z].*)?)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, order=True)
class Version:
    """A version such as "v3.1.0-rc2-alpine", which sorts before its release."""

    numbers: tuple[int, ...]
    stage: tuple[int, int]
    family: tuple[str, str] = field(compare=False)  # the words around it: "" and "-alpine"


def read_version(text: str) -> Version | None:
    """Return the version in a tag or a label, or None for one such as "latest"."""
    if not (found := _VERSION.fullmatch(text)):
        return None
    return Version(
        tuple(map(int, re.findall(r"\d+", found["numbers"]))),
        (_STAGES.get((found["stage"] or "").lower(), _RELEASE), int(found["count"] or 0)),
        (found["prefix"].removesuffix("v"), found["variant"]),
    )


def tags_between(tags: Iterable[str], first: Version, last: Version | None) -> list[str]:
    """Return one tag for each version between these two, in order. With no `last` there is no end.

    Tags of another family are left out, as are shorter ones, such as "3.1", which tend to move.
    """
    shortest = min(len(end.numbers) for end in (first, last or first))
    by_version = {
        version: tag
        for tag in sorted(tags, reverse=True)
        if (version := read_version(tag)) and version.family == first.family
        if len(version.numbers) >= shortest and first < version and not (last and last <= version)
    }
    return [by_version[version] for version in sorted(by_version)]


def own_version(labels: Mapping[str, str], history: Sequence[Mapping[str, Any]]) -> str:
    """Return the version, or "" if only a base image gives one. `history` is newest first."""
    own = (key for key in VERSION_LABELS if labels.get(key))
    return next((labels[key] for key in own if not _is_inherited(key, labels, history)), "")


def _is_inherited(
    key: str, labels: Mapping[str, str], history: Sequence[Mapping[str, Any]]
) -> bool:
    """Return whether the label comes from a base image.

    It does if an image ended after the label was set, and files were added after that.
    """
    commands = [_NOTHING_RUN.sub("", step.get("CreatedBy") or "") for step in history]
    files_added = in_base = False
    for age, (step, command) in enumerate(zip(history, commands, strict=True)):
        ends_an_image = command.startswith(_LAST_STEPS) or bool(step.get("Tags"))
        in_base = in_base or (files_added and ends_an_image)
        if command.startswith("LABEL ") and f" {key}=" in command:
            # Above the operating system's image, this label is a tool's, on which another built.
            if key == "version" and any(older.startswith(_LAST_STEPS) for older in commands[age:]):
                return False
            # Another value was given with `docker build --label`, which may leave no step.
            return in_base and f" {key}={labels[key]} " in command.replace('"', "") + " "
        files_added = files_added or bool(step.get("Size"))
    return key != "version" and _BASE_NAME_LABEL in labels
