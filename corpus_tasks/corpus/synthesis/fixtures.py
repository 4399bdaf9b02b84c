"""A workspace's fixtures, built into its cache. Nothing here changes a collection.

The library's builder keeps every part of every recipe, so that fixtures share their encodes. It
trusts its files, so each finished fixture is copied out of it, and kept with its hash.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.staleness import Stale, key_from, staleness
from corpus_tasks.corpus.synthesis import proof
from corpus_tasks.corpus.synthesis.recipes import known_fixtures
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.files import clone, remove_tree, replacing
from corpus_tasks.engine.hashing import hash_file, key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import BadFile, CorpusError, WrongCall, did_you_mean
from corpus_tasks.media.tools import require_tools, run_for_builder
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.host import describe_tool, require_program
from corpus_tasks.subjects.lab import Specimen
from synthetic import BadRecipe, Builder, Fixture, Options, Recipe, SyntheticError
from synthetic.options import read_size

STAGE = "fixture"
_REASONS = ("its recipe or the options changed", "the media tools changed")
_TOOLS = ("ffmpeg", "ffprobe", "mkvmerge")
# For one call of one tool: a re-encode of hours of 4K may be asked for.
_TOOL_SECONDS = 24 * 3600


@dataclass
class Fixtures:
    workspace: Workspace
    # For one call, in place of the [synthetic] settings.
    size: str | None = None
    seconds: int | None = None

    _ready: dict[str, Specimen] = field(default_factory=dict, init=False)

    @cached_property
    def known(self) -> dict[str, Fixture]:
        return known_fixtures(self.workspace.memory)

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
        if typed not in self.known:
            hint = did_you_mean(typed, self.known, "`doit synth --list` shows them all.")
            raise WrongCall(f"there is no fixture '{typed}'. {hint}")
        return typed

    def place(self, name: str) -> Path:
        """Where `doit synth` puts the fixture."""
        return self.workspace.layout.synthetic / self.known[name].file_name

    def present(self) -> list[str]:
        """The fixtures whose files are in synthetic/."""
        files = self.workspace.memory.survey.tree(self.workspace.layout.synthetic).files
        return sorted(name for name, fixture in self.known.items() if fixture.file_name in files)

    def recipe_key(self, name: str) -> str:
        """Stands for the recipe, the options and the file's name. It is the same on any machine."""
        fixture = self.known[name]
        return key_from(key_of(fixture.recipe.key(self.options), fixture.file_name))

    def build(self, names: Iterable[str]) -> Work:
        """A fixture that cannot be built is reported as a problem, and is not `is_built`."""
        due = (self._staleness(name) for name in dict.fromkeys(names) if not self.is_built(name))
        if not (stale := [each for each in due if each]):
            return
        if any(each.fresh for each in stale):
            remove_tree(self._parts)
        builder = Builder(self._parts, partial(run_for_builder, seconds=_TOOL_SECONDS))
        yield Batch("build", [Job(s.name, 1, partial(self._build, builder, s)) for s in stale])

    def is_built(self, name: str) -> bool:
        return name in self._ready

    def specimen(self, name: str) -> Specimen:
        """The cache's copy, after `build`."""
        return self._ready[name]

    def has_expectation(self, name: str, kind: str) -> bool:
        return self._expectation(name, kind) is not None

    def mismatch(self, name: str, kind: str, observation: Observation) -> str | None:
        """How the observation departs from what is expected of this kind of subject.

        None if it does not, and also if nothing is expected: `has_expectation` tells which.
        """
        expected, subject = self._expectation(name, kind), self.workspace.settings.subject
        return proof.mismatch(expected, observation, subject) if expected else None

    def _expectation(self, name: str, kind: str) -> proof.Expectation | None:
        subject = self.workspace.settings.subject
        return proof.expectation(self.known[name], kind, subject, self.options)

    def _staleness(self, name: str) -> Stale | None:
        """None if the cache holds the fixture, which is then ready."""
        workspace = self.workspace
        key, last = (
            key_from(self.recipe_key(name), self._tools),
            workspace.store.latest(STAGE, name),
        )
        if stale := staleness(name, key, last, _REASONS, always=workspace.always):
            return stale
        digest = workspace.memory.digest(self._cached(name))
        if not (last and digest == last.output):
            # What damaged this file may have damaged its parts too.
            return Stale(name, key, "it is gone or damaged", fresh=bool(digest))
        self._accept(name, last.output)
        return None

    def _build(self, builder: Builder, stale: Stale) -> None:
        workspace, name = self.workspace, stale.name
        recipe, target = self.known[name].recipe, self._cached(name)
        digest = workspace.executor.call(make, builder, recipe, self.options, target)
        workspace.memory.wrote(target, digest)
        workspace.store.commit(STAGE, name, Result(stale.key, b"", digest))
        self._accept(name, digest)

    def _accept(self, name: str, digest: str) -> None:
        path = self._cached(name)
        signature = self.workspace.memory.survey.note(path)
        self._ready[name] = Specimen(path, self.known[name].file_name, digest, signature)

    def _cached(self, name: str) -> Path:
        extension = os.path.splitext(self.known[name].file_name)[1]
        return self._parts.with_name("built") / f"{key_of(name)[:24]}{extension}"

    @property
    def _parts(self) -> Path:
        return self.workspace.layout.private / "synthetic" / "parts"

    @cached_property
    def _tools(self) -> str:
        memory = self.workspace.memory
        require_tools(*_TOOLS)
        return key_of([describe_tool(require_program(t, memory), memory).identity for t in _TOOLS])


def make(builder: Builder, recipe: Recipe, options: Options, target: Path) -> str:
    """Write the recipe's file at `target`, and give its hash."""
    try:
        built = builder.build(recipe, options)
    except SyntheticError as error:
        raise CorpusError(f"cannot be built: {error}.") from None
    with replacing(target) as draft:
        clone(built, draft)
        return hash_file(draft)


def _changed(options: Options, size: str | None, seconds: int | None) -> Options:
    return replace(
        options,
        size=options.size if size is None else read_size(size),
        seconds=options.seconds if seconds is None else seconds,
    )
