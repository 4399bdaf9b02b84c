"""The models of the private baseline.json and the public synthetic/baseline.json."""

from typing import Literal

from pydantic import Field

from corpus_tasks.model.build import Build
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.model.value import Names, Value, absent_by_default


class Accepted(Observation):
    """The accepted behaviour of one file. It applies only to the content that `key` stands for."""

    file: str  # a clip's relative path, or a fixture's name
    key: str  # a clip's blake3, or the key of a fixture's recipe
    source: str | None = absent_by_default()  # the blake3 of a clip's sample


class Pinned(Value):
    """The accepted behaviour of one collection."""

    build: Build | None = None
    files: tuple[Accepted, ...] = ()


class FixtureBaseline(Pinned):
    """The content of synthetic/baseline.json: the accepted behaviour of the fixtures."""

    files: tuple[Accepted, ...] = Field(...)  # Required, or any JSON would pass for an empty one.
    version: Literal[1] = Field(default=1, alias="schema")


class OutputClaim(Value):
    """What the fixed build wrote, and which facts about it the broken build got wrong."""

    outputs: Outputs
    facts: tuple[tuple[str, str], ...]  # each with its output's name
    forbidden: tuple[str, ...]  # what the broken build did to them, in words


class Anchor(Value):
    """A regression that must not come back. It was seen on `broken`, and not on `fixed`."""

    file: str
    expect: Names = ()
    forbid: Names = ()
    sample_blake3: str
    clip_blake3: str | None = None  # only if that clip tells the two builds apart too
    broken: str
    fixed: str
    note: str = ""
    on_sample: OutputClaim | None = absent_by_default()
    on_clip: OutputClaim | None = absent_by_default()

    @property
    def claim(self) -> tuple[str, Names, Names, bool]:
        """Return what the anchor claims. A new proof of the same claim replaces the old one."""
        return self.file, self.expect, self.forbid, bool(self.on_sample)


class Generation(Value):
    """The behaviour of the clips and the fixtures that one `accept` pins."""

    clips: Pinned = Field(default_factory=Pinned)
    fixtures: Pinned = Field(default_factory=Pinned)

    def is_by(self, build: Build) -> bool:
        return {part.build.id for part in (self.clips, self.fixtures) if part.build} == {build.id}


class Baseline(Value):
    """The content of baseline.json: the anchors, and the last two accepted generations."""

    version: Literal[1] = Field(default=1, alias="schema")
    salt: str  # the secret behind the ids that stand for names in CI
    anchors: tuple[Anchor, ...] = ()
    current: Generation = Field(default_factory=Generation)
    previous: Generation | None = None
