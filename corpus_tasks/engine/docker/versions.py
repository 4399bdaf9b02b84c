"""Reads the tool's version from an image's labels, which include those of its base image."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

VERSION_LABELS = ("version", "org.opencontainers.image.version")

# Ubuntu's images set this beside their version. Build tools leave it to the manifest.
_BASE_NAME_LABEL = "org.opencontainers.image.ref.name"
_LAST_STEPS = ("CMD ", "ENTRYPOINT ")
# The classic builder starts each step that runs nothing with these words.
_NOTHING_RUN = re.compile(r"^/bin/sh -c #\(nop\) +")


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
