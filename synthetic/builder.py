"""This module defines recipes, and the builder that turns them into files.

A recipe is a tree of frozen dataclasses. Each node writes one file, and asks the builder for the
files of its children. The builder caches every node under its `key`, so fixtures share their
encodes. A node is written under a lock and renamed into place, so threads and processes may share
a cache. A node only ever waits for its descendants, so the locks cannot deadlock.
"""

import hashlib
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path

from synthetic.errors import BadRecipe
from synthetic.options import Options
from synthetic.tools import Run, Tools, run_on_host

# This is part of every key. Raise it when an unchanged recipe starts to give other bytes.
_REVISION = 3
DEFAULTS = Options()


class Recipe(ABC):
    """A recipe says how to make one file.

    A subclass is a frozen dataclass whose fields say all that varies.
    """

    __slots__ = ()

    @property
    @abstractmethod
    def extension(self) -> str:
        """Return the file's usual extension, without the dot."""

    @abstractmethod
    def write(self, target: Path, builder: "Builder", options: Options) -> None:
        """Create `target`. Callers use `Builder.build`, which caches."""

    def key(self, options: Options = DEFAULTS) -> str:
        """Return the text that, with the tools' versions, decides the file's bytes."""
        require_dataclass(self)
        return f"{_REVISION} {self!r} {options!r}"


def require_dataclass(part: object) -> None:
    """Refuse what is not a dataclass. Its repr has no fields, so two could share a key."""
    if not is_dataclass(part):
        raise BadRecipe(f"{type(part).__name__} must be a dataclass: its fields are its key")


@dataclass(frozen=True, slots=True)
class AtLeast(Recipe):
    """This recipe is `source`, lengthened to `seconds` if the options ask for less."""

    seconds: int
    source: Recipe

    @property
    def extension(self) -> str:
        return self.source.extension

    def write(self, target: Path, builder: "Builder", options: Options) -> None:
        longer = replace(options, seconds=max(options.seconds, self.seconds))
        shutil.copyfile(builder.build(self.source, longer), target)


@dataclass(frozen=True, slots=True)
class Exactly(Recipe):
    """This recipe is `source` at the size and length in `options`, whatever is asked for."""

    options: Options
    source: Recipe

    @property
    def extension(self) -> str:
        return self.source.extension

    def key(self, options: Options = DEFAULTS) -> str:
        return Recipe.key(self, self.options)

    def write(self, target: Path, builder: "Builder", options: Options) -> None:
        shutil.copyfile(builder.build(self.source, self.options), target)


class Builder:
    """A builder builds recipes in the folder `cache`, and starts every process through `run`."""

    def __init__(self, cache: Path, run: Run = run_on_host) -> None:
        self._cache = cache.absolute()
        self.tools = Tools(run)

    def build(self, recipe: Recipe, options: Options = DEFAULTS) -> Path:
        """Return the recipe's file in the cache. It is shared, so never change it."""
        from filelock import FileLock  # Slower to import than all of this package.

        digest = hashlib.sha256(f"{self.tools.versions}{recipe.key(options)}".encode())
        cached = self._cache / f"{digest.hexdigest()[:32]}.{recipe.extension}"
        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cached.with_suffix(".lock")):
            if not cached.exists():
                with replacing(cached) as draft:
                    recipe.write(draft, self, options)
        return cached

    def write(self, recipe: Recipe, target: Path, options: Options = DEFAULTS) -> Path:
        """Put a copy of the recipe's file at `target`, whole or not at all, and return `target`."""
        cached = self.build(recipe, options)
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            shutil.copyfile(cached, draft)
        return target


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `target` if the block succeeds."""
    # The name is not derived from the target's, which may leave no room for a suffix.
    draft = target.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
