"""Finds the class of a kind of subject: a built-in one by name, or any other as module:Class."""

import inspect
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import hash_bytes, key_of
from corpus_tasks.errors import BadFile, did_you_mean
from corpus_tasks.subjects.own_code import imported_from
from corpus_tasks.subjects.subject import Subject, failure_in

BUILT_IN = {
    "probe": "corpus_tasks.subjects.probe.subject:Probe",
    "plexcleaner": "corpus_tasks.plexcleaner.subject:PlexCleaner",
    "command": "corpus_tasks.subjects.command:Command",
}
DEFAULT_KIND = "probe"

_IN_WORKSPACE = "workspace_subject_"


def kind_named(typed: str) -> str:
    """Return the kind as it is stored, or raise `ValueError`."""
    if ":" in typed:
        return typed
    if typed.lower() not in BUILT_IN:
        hint = did_you_mean(typed, BUILT_IN)
        raise ValueError(f"unknown word '{typed}'. {hint} A class of your own is \"module:Class\".")
    return typed.lower()


def subject_class(kind: str, file_cache: FileCache | None = None) -> type[Subject]:
    """Return the class of this kind. A module is looked for in the workspace first."""
    module_name, _, class_name = BUILT_IN.get(kind, kind).partition(":")
    try:
        module = _load(module_name, None if kind in BUILT_IN else file_cache)
    except (Exception, SystemExit) as error:
        source = _source_of(module_name, file_cache.root) if file_cache else ""
        raise BadFile(
            f"corpus.toml: the module of the kind {kind} cannot be loaded "
            f"({failure_in(error, str(source))}). Put it into the workspace, or install it."
        ) from None
    found = getattr(module, class_name, None)
    if not (isinstance(found, type) and issubclass(found, Subject)) or inspect.isabstract(found):
        raise BadFile(
            f"corpus.toml: {module_name} has no class {class_name} that derives from "
            "corpus_tasks.Subject, and has the methods `steps` and `read`. Correct `kind`."
        )
    return found


def is_in_workspace(subject: type[Subject]) -> bool:
    """Return whether this class comes from a file in the workspace, and so cannot be imported."""
    return subject.__module__.startswith(_IN_WORKSPACE)


def _source_of(module: str, root: Path) -> Path:
    return root / f"{module.replace('.', '/')}.py"


def _load(name: str, file_cache: FileCache | None) -> ModuleType:
    if file_cache:
        path = _source_of(name, file_cache.root)
        if (source := file_cache.read(path)) is not None:
            imported = imported_from(file_cache.root, path).items()
            versions = tuple((name, file_cache.digest(file)) for name, file in imported)
            return _run(source, path, file_cache.root, versions)
    return import_module(name)


@cache
def _run(
    source: bytes, path: Path, root: Path, imported: tuple[tuple[str, str], ...]
) -> ModuleType:
    """Execute this source and return its module. An import could give an earlier version of it."""
    for name, _ in imported:
        sys.modules.pop(name, None)
    module = ModuleType(_IN_WORKSPACE + key_of(hash_bytes(source), str(path))[:16])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(root))  # It may import its neighbours.
    try:
        exec(compile(source, path, "exec"), vars(module))
    finally:
        sys.path.remove(str(root))
    return module
