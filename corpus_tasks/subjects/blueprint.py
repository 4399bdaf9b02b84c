"""A build as the settings describe it. No subject or engine is started to identify it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.memory import Memory
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.runner import Runner
from corpus_tasks.model.build import Build, ImageRecord
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.generations import generations_of, trust
from corpus_tasks.subjects.kinds import KINDS, Setup
from corpus_tasks.subjects.lab import Lab
from corpus_tasks.subjects.reading_code import SHARED, source_key

# What a change of each part of `Blueprint.key_parts` means.
KEY_REASONS = (
    "the build changed",
    "the output is read differently",
    "the subject no longer does what it did in its cached runs",
)


@dataclass
class Blueprint:
    settings: SubjectSettings
    image: ImageRecord | None
    memory: Memory

    @cached_property
    def build(self) -> Build:
        setup, image = self._setup, self.image
        build_id = key_of(self.settings.kind, setup.identity, image and image.id)
        return Build(
            id=build_id,
            kind=self.settings.kind,
            version=image.version if image else setup.version,
            mode=setup.mode,
            image=image.reference if image else None,
            digest=image.id if image else None,
            tools=setup.tools,
            created=image.created if image else "",
            generation=generations_of(build_id, self.memory).trusted,
        )

    @property
    def key_parts(self) -> tuple[str, str, str]:
        """All that a stored observation depends on, beside its file."""
        return self.build.id, self._classifier, self.build.generation or "first"

    @property
    def records_outputs(self) -> bool:
        return self._setup.recorder is not None

    @property
    def programs(self) -> dict[Path, str]:
        """The files of a host build, each with the signature that it had when it was hashed."""
        return {path: self.memory.survey.note(path) for path in self._setup.programs}

    def lab(self, runner: Runner, cache: RawCache, scratch: Path) -> Lab:
        setup = self._setup
        return Lab(
            self.build,
            setup.subject(runner, scratch),
            runner,
            cache,
            scratch,
            self.settings.timeout,
            setup.copies_needed,
            setup.recorder,
            self.programs,
        )

    def trust(self, generation: str) -> None:
        """Use the cached runs of this generation from now on, and no others."""
        trust(self.build.id, self.memory, generation, in_place_of=self.build.generation)
        self.build = self.build.model_copy(update={"generation": generation})

    def vocabulary(self) -> list[str]:
        """The states and detections that the subject is known to have, as the audit names them."""
        states, detections = self._setup.states, self._setup.detections
        return [*(f"state: {s}" for s in states), *(f"detection: {d}" for d in detections)]

    def introduction(self) -> tuple[str, dict[str, str]]:
        """The application's name and version, and those of its tools."""
        if known := self.memory.recall("introduction", self.build.id):
            application, tools = json.loads(known)
            return application, tools
        return f"{self.build.kind} {self.build.version}".strip(), self.build.tools

    def introduce(self, application: str, tools: dict[str, str]) -> None:
        self.memory.keep(json.dumps([application, tools]).encode(), "introduction", self.build.id)

    def learn_introduction(self, raw: RawOutput) -> None:
        read = self._setup.introduction
        if read and not raw.crash and not self.memory.recall("introduction", self.build.id):
            self.introduce(*read(raw))

    @cached_property
    def _classifier(self) -> str:
        """Stands for how raw output is read. A change rereads that output, and runs nothing."""
        setup = self._setup
        ignored = setup.recorder and setup.recorder.ignored
        return key_of(source_key(*SHARED, *setup.reading_code), setup.reading, ignored)

    @cached_property
    def _setup(self) -> Setup:
        image_id = self.image.id if self.image else None
        return KINDS[self.settings.kind](self.settings, image_id, self.memory)
