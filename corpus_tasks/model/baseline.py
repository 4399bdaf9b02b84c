"""The models of the private baseline.json, and of the public ones in synthetic/ and twins/."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from corpus_tasks.model.build import Build
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.model.value import Names, Value, absent_by_default


class Part(StrEnum):
    """A collection whose behaviour the baseline pins. Each is a field of `Generation`."""

    CLIPS = "clips"
    FIXTURES = "fixtures"
    TWINS = "twins"

    @property
    def noun(self) -> str:
        return self.removesuffix("s")

    @property
    def mark(self) -> str:
        """What sets the names of its files apart from the samples', where all are listed."""
        # No path inside full/ starts with "./", so no sample can be taken for a public twin.
        return {Part.FIXTURES: "synth:", Part.TWINS: "./twins/"}.get(self, "")


class Accepted(Observation):
    """The accepted behaviour of one file. It applies only to the content that `key` stands for."""

    file: str  # a clip's relative path, or the name of a fixture or a twin
    key: str  # the blake3 of a clip or a twin, or the key of a fixture's recipe
    source: str | None = absent_by_default()  # the blake3 of a clip's sample


class Pinned(Value):
    """The accepted behaviour of one collection."""

    build: Build | None = None
    files: tuple[Accepted, ...] = ()


class OutputClaim(Value):
    """What the fixed build wrote, and which facts about it the broken build got wrong."""

    outputs: Outputs
    facts: tuple[tuple[str, str], ...]  # each with its output's name
    forbidden: tuple[str, ...]  # what the broken build did to them, in words


class Anchor(Value):
    """A regression that must not come back. It was seen on `broken`, and not on `fixed`.

    In one that rests on a twin, the twin has the place of the sample, and there is no clip.
    """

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
    twin: str | None = absent_by_default()  # the twin whose anchor was proved with this one

    @property
    def claim(self) -> tuple[str, Names, Names, bool]:
        """Return what the anchor claims. A new proof of the same claim replaces the old one."""
        return self.file, self.expect, self.forbid, bool(self.on_sample)


class PublicBaseline(Pinned):
    """The content of the baseline.json in synthetic/ or twins/. Only twins have anchors."""

    files: tuple[Accepted, ...] = Field(...)  # Required, or any JSON would pass for an empty one.
    version: Literal[1] = Field(default=1, alias="schema")
    anchors: tuple[Anchor, ...] = absent_by_default(())


class Generation(Value):
    """The behaviour of the clips, the fixtures and the twins that one `accept` pins."""

    clips: Pinned = Field(default_factory=Pinned)
    fixtures: Pinned = Field(default_factory=Pinned)
    twins: Pinned = Field(default_factory=Pinned, exclude_if=lambda pinned: not pinned.files)

    @property
    def parts(self) -> dict[Part, Pinned]:
        return {part: getattr(self, part) for part in Part}

    @property
    def files(self) -> list[Accepted]:
        return [entry for pinned in self.parts.values() for entry in pinned.files]

    @property
    def is_empty(self) -> bool:
        return not self.files

    @property
    def build(self) -> Build | None:
        """The build of the first part that has one."""
        return next((pinned.build for pinned in self.parts.values() if pinned.build), None)

    def marked(self, part: Part) -> dict[str, Accepted]:
        """Return a part's entries, by their names with its mark in front."""
        mark = part.mark
        return {mark + entry.file: entry for entry in self.parts[part].files}

    def is_by(self, build: Build) -> bool:
        return {part.build.id for part in self.parts.values() if part.build} == {build.id}


class Baseline(Value):
    """The content of baseline.json: the anchors, and the last two accepted generations."""

    version: Literal[1] = Field(default=1, alias="schema")
    salt: str  # the secret behind the ids that stand for names in CI
    anchors: tuple[Anchor, ...] = ()
    current: Generation = Field(default_factory=Generation)
    previous: Generation | None = None
