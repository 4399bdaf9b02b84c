"""A workspace's fixtures, built into its cache. Nothing here changes a collection.

The library's builder keeps every part of every recipe, so that fixtures share their encodes. It
trusts its files, so each finished fixture is copied out of it, and kept with its hash.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.engine.files import clone, remove_tree, replacing
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_file, key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import BadFile, CorpusError, WrongCall, did_you_mean
from corpus_tasks.media.tools import require_tools, run_for_builder
from corpus_tasks.model.observation import Observation
from corpus_tasks.stages.recipes import known_fixtures
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from
from corpus_tasks.subjects.host import describe_tool, require_program
from corpus_tasks.subjects.kinds import subject_class
from corpus_tasks.subjects.subject import Expectation
from corpus_tasks.workspace.workspace import Workspace
from synthetic import BadRecipe, Builder, Fixture, Options, Recipe, SyntheticError
from synthetic.options import read_size

_TOOLS = ("ffmpeg", "ffprobe", "mkvmerge")
# For one call of one tool: a re-encode of hours of 4K may be asked for.
_TOOL_SECONDS = 24 * 3600


class CannotBuild(CorpusError):
    """The library refused a recipe, or a media tool did."""


class Fixtures(Stage):
    """The file that each recipe makes. `size` and `seconds` take the place of the settings'."""

    name = "fixture"
    verb = "build"
    reasons = ("its recipe or the options changed", "the media tools changed")

    def __init__(
        self, workspace: Workspace, size: str | None = None, seconds: int | None = None
    ) -> None:
        super().__init__(workspace)
        self.size, self.seconds = size, seconds
        self.built: dict[str, HashedFile] = {}  # the cache's copies, after `build`

    def keys(self) -> dict[str, str]:
        return self._keys

    def damage(self, name: str, last: Result) -> Stale | None:
        digest = self.workspace.file_cache.digest(self._cached(name))
        # What damaged this file may have damaged its parts too.
        stale = Stale(name, last.key, "it is gone or damaged", fresh=bool(digest))
        return None if digest == last.output else stale

    def work(self, stale: Stale) -> Work:
        return Work(partial(self._build, self._builder, stale), 1)

    @cached_property
    def known(self) -> dict[str, Fixture]:
        return known_fixtures(self.workspace.file_cache)

    @cached_property
    def options(self) -> Options:
        settings = self.workspace.settings.synthetic
        try:
            configured = _changed(Options(), settings.size, settings.seconds)
        except BadRecipe as error:
            raise BadFile(f"corpus.toml: synthetic: {error}.") from None
        try:
            return _changed(configured, self.size, self.seconds)
        except BadRecipe as error:
            raise WrongCall(f"{error}.") from None

    def find(self, typed: str) -> str:
        """Return the fixture that has this name, or this file's name."""
        by_file = {fixture.file_name: name for name, fixture in self.known.items()}
        typed = typed if typed in self.known else by_file.get(typed, typed)
        if typed not in self.known:
            hint = did_you_mean(typed, self.known, "`doit synth --list` shows them all.")
            raise WrongCall(f"there is no fixture '{typed}'. {hint}")
        return typed

    def place(self, name: str) -> Path:
        """Return the path at which `doit synth` puts the fixture."""
        return self.workspace.layout.synthetic / self.known[name].file_name

    def present(self) -> list[str]:
        """Return the names of the fixtures whose files are in synthetic/."""
        files = self.workspace.file_cache.stats.tree(self.workspace.layout.synthetic).files
        return sorted(name for name, fixture in self.known.items() if fixture.file_name in files)

    def recipe_key(self, name: str) -> str:
        """Return a key of the recipe, the options and the file's name, the same on any machine."""
        fixture = self.known[name]
        return key_from(key_of(fixture.recipe.key(self.options), fixture.file_name))

    def build(self, names: Iterable[str]) -> None:
        """Put these fixtures into `built`. One that cannot be built is reported as a problem."""
        if not (wanted := [name for name in names if name not in self.built]):
            return
        stale = self.stale(wanted)
        if any(each.fresh for each in stale):
            remove_tree(self._parts)
        self.run(stale)
        failed = {each.name for each in stale} - self.made
        for name in (name for name in wanted if name not in failed):
            path, digest = self._cached(name), self.results[name].output
            signature = self.workspace.file_cache.stats.note(path)
            self.built[name] = HashedFile(path, self.known[name].file_name, digest, signature)

    def builder_in(self, cache: Path) -> Builder:
        """Return a builder whose tools are supervised like any other process."""
        return Builder(cache, partial(run_for_builder, seconds=_TOOL_SECONDS))

    def has_expectation(self, name: str) -> bool:
        return self._expectation(name) is not None

    def mismatch(self, name: str, seen: Observation) -> str:
        """Return how an observation departs from what the fixture expects of the subject."""
        expectation = self._expectation(name)
        return "; ".join(expectation(seen)) if expectation else ""

    def _expectation(self, name: str) -> Expectation | None:
        settings = self.workspace.settings.subject
        subject = subject_class(settings.kind, self.workspace.file_cache)
        return subject.expectation(settings, self.known[name], self.options)

    def _build(self, builder: Builder, stale: Stale) -> Result:
        recipe, target = self.known[stale.name].recipe, self._cached(stale.name)
        digest = self.workspace.executor.call(make, builder, recipe, self.options, target)
        self.workspace.file_cache.wrote(target, digest)
        return Result(stale.key, b"", digest)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: key_from(self.recipe_key(name), self._tools) for name in self.known}

    @cached_property
    def _builder(self) -> Builder:
        return self.builder_in(self._parts)

    def _cached(self, name: str) -> Path:
        extension = os.path.splitext(self.known[name].file_name)[1]
        return self._parts.with_name("built") / f"{key_of(name)[:24]}{extension}"

    @property
    def _parts(self) -> Path:
        return self.workspace.layout.private / "synthetic" / "parts"

    @cached_property
    def _tools(self) -> str:
        file_cache = self.workspace.file_cache
        require_tools(*_TOOLS)
        return key_of(
            [describe_tool(require_program(t, file_cache), file_cache).identity for t in _TOOLS]
        )


def make(builder: Builder, recipe: Recipe, options: Options, target: Path) -> str:
    """Write the recipe's file at `target`, and give its hash."""
    try:
        built = builder.build(recipe, options)
    except SyntheticError as error:
        raise CannotBuild(f"cannot be built: {error}.") from None
    with replacing(target) as draft:
        clone(built, draft)
        return hash_file(draft)


def _changed(options: Options, size: str | None, seconds: int | None) -> Options:
    return replace(
        options,
        size=options.size if size is None else read_size(size),
        seconds=options.seconds if seconds is None else seconds,
    )
