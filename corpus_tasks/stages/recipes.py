"""The fixtures that a workspace knows: the library's, and those in recipes/ and recipes.py.

The last is run, not imported: its name need not be unique on `sys.path`, no stale bytecode can
stand in for it, and the bytes that run are the ones that the stat index noted.
"""

import re
import sys
import traceback
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.errors import BadFile
from corpus_tasks.workspace.samples import OUR_FILES
from synthetic import (
    FIXTURES,
    BadRecipe,
    Fixture,
    PlexCleanerFindings,
    ProbeFindings,
    Recipe,
    from_json,
)

RECIPES = "recipes.py"
_STORED = "recipes"
_STORED_SUFFIX = ".recipe.json"

_MODULE = "workspace_recipes"
_NAME = re.compile(r"\w[\w.+-]*")
_LONGEST_FILE_NAME = 255


def known_fixtures(file_cache: FileCache) -> dict[str, Fixture]:
    """Return the fixtures by name. A user's own replaces the library's of the same name."""
    source = file_cache.read(file_cache.root / RECIPES)
    own = [] if source is None else _checked(_run(source))
    known = {**FIXTURES, **{fixture.name: fixture for fixture in (*_stored(file_cache), *own)}}
    _refuse_repeats("fixtures are named", [fixture.name for fixture in own])
    _refuse_repeats("fixtures write", [fixture.file_name.lower() for fixture in known.values()])
    return known


def stored_path(root: Path, name: str) -> Path:
    """Return the path of the JSON recipe that gives the fixture of this name."""
    return root / _STORED / f"{name}{_STORED_SUFFIX}"


def _stored(file_cache: FileCache) -> Iterator[Fixture]:
    tree = file_cache.stats.tree(file_cache.root / _STORED)
    for file in sorted(file for file in tree.files if file.endswith(_STORED_SUFFIX)):
        name, shown = file.removesuffix(_STORED_SUFFIX), f"{_STORED}/{file}"
        try:
            recipe = from_json(file_cache.read(tree.folder / file) or b"")
        except BadRecipe as error:
            raise BadFile(f"{shown}: {error}. Correct that, and run again.") from None
        fixture = Fixture(name, f"what {shown} describes", recipe)
        if fault := _fault_of(fixture):
            raise BadFile(f"{shown}: its fixture {fault}. Rename the file.")
        yield fixture


def _run(source: bytes) -> object:
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # `dataclass` looks its module up there.
    try:
        exec(compile(source, RECIPES, "exec"), vars(module))
    except SyntaxError as error:
        raise _broken(error.lineno, error.msg) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == RECIPES]
        raise _broken(lines[-1] if lines else None, f"{type(error).__name__}: {error}") from None
    finally:
        del sys.modules[_MODULE]
    return getattr(module, "FIXTURES", None)


def _checked(given: object) -> list[Fixture]:
    if not isinstance(given, list | tuple) or not all(isinstance(each, Fixture) for each in given):
        raise BadFile(f"{RECIPES}: it must set FIXTURES to a list of `synthetic.Fixture`.")
    for fixture in given:
        if fault := _fault_of(fixture):
            raise _broken(None, f"the fixture {fixture.name!r} {fault}")
    return [*given]


def _fault_of(fixture: Fixture) -> str | None:
    if not isinstance(fixture.name, str) or not _NAME.fullmatch(fixture.name):
        return "needs a name of letters, digits and dashes"
    try:
        key = fixture.recipe.key() if isinstance(fixture.recipe, Recipe) else None
        file = fixture.file_name.encode(errors="surrogateescape") if key else b""
    except Exception as error:
        return f"has a recipe that cannot be used: {error}"
    if not key:
        return "needs a recipe as its third argument, such as Matroska()"
    if re.search(rb"^\.|[/\0]", file) or len(file) > _LONGEST_FILE_NAME:
        return "needs a file name of up to 255 bytes, with no slash and no leading dot"
    if fixture.file_name in OUR_FILES:
        return f"cannot be written as {fixture.file_name}"
    if not (_is(fixture.probe, ProbeFindings) and _is(fixture.plexcleaner, PlexCleanerFindings)):
        return "must expect ProbeFindings and PlexCleanerFindings, each with sets of names"
    return None


def _is(findings: object, kind: type[ProbeFindings | PlexCleanerFindings]) -> bool:
    """Return whether the findings are of this kind and hold sets, as a list equals no result."""
    if not isinstance(findings, kind):
        return findings is None
    sets = ("detections", "state", "signatures", "optional_signatures")
    return all(isinstance(getattr(findings, name, set()), set | frozenset) for name in sets)


def _refuse_repeats(what: str, names: Collection[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise BadFile(f"{RECIPES}: {count} {what} '{name}'. Rename one of them.")


def _broken(line: int | None, cause: str) -> BadFile:
    place = f"{RECIPES}, line {line}" if line else RECIPES
    return BadFile(f"{place}: {cause}. Correct that, and run again.")
