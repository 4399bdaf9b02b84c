"""The settings that a run used, and the defaults to compare them with, as files for its folder."""

import json

from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.lab import Lab
from corpus_tasks.subjects.plexcleaner.programs import DefaultSettings
from corpus_tasks.subjects.plexcleaner.subject import SETTINGS_NAME, PlexCleaner


def settings_files(blueprint: Blueprint, lab: Lab) -> dict[str, bytes]:
    settings, subject = blueprint.settings, lab.subject
    fields = type(settings).model_fields
    defaults = {name: part.default for name, part in fields.items() if not part.is_required()}
    files = {
        "settings.json": _json(settings.model_dump()),
        "settings.defaults.json": _json({"kind": settings.kind} | defaults),
    }
    if isinstance(subject, PlexCleaner):
        files[SETTINGS_NAME] = subject.settings
        files["PlexCleaner.defaults.json"] = blueprint.memory.remember(
            lambda: _own_defaults(subject, lab), "untouched defaults", lab.build.id
        )
    return files


def _own_defaults(subject: PlexCleaner, lab: Lab) -> bytes:
    program = DefaultSettings(subject.executable)
    with run_on_copy(
        program, lab.runner, lambda _: None, name="none", scratch=lab.scratch, limits=Limits(300)
    ) as raw:
        return program.read(raw).encode()


def _json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"
