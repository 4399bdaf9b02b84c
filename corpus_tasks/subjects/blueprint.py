"""A build as the settings describe it. No subject or engine is started to identify it."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import corpus_tasks
from corpus_tasks.engine.hashing import hash_bytes, key_of
from corpus_tasks.engine.memory import Memory
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.runner import Runner
from corpus_tasks.model.build import Build, ImageRecord
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.kinds import KINDS, Setup
from corpus_tasks.subjects.lab import Lab

_READING_CODE = ("model", "subjects", "media/scan", "media/inventory.py", "reduce/gate.py")


@dataclass(frozen=True)
class Blueprint:
    settings: SubjectSettings
    image: ImageRecord | None
    memory: Memory

    @cached_property
    def build(self) -> Build:
        setup, image = self._setup, self.image
        return Build(
            id=key_of(self.settings.kind, setup.identity, image and image.id),
            kind=self.settings.kind,
            version=image.version if image else setup.version,
            mode=setup.mode,
            image=image.reference if image else None,
            digest=image.id if image else None,
            tools=setup.tools,
            created=image.created if image else "",
        )

    @cached_property
    def classifier(self) -> str:
        """Stands for how raw output is read. A change rereads that output, and runs nothing."""
        return key_of(_reading_code(), self._setup.reading)

    def lab(self, runner: Runner, cache: RawCache, scratch: Path) -> Lab:
        subject = self._setup.subject(runner, scratch)
        timeout, copies = self.settings.timeout, self._setup.copies_needed
        return Lab(self.build, subject, runner, cache, scratch, timeout, copies)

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
    def _setup(self) -> Setup:
        image_id = self.image.id if self.image else None
        return KINDS[self.settings.kind](self.settings, image_id, self.memory)


@cache
def _reading_code() -> str:
    """The source itself, since a version number is easily forgotten."""
    places = (Path(corpus_tasks.__file__).parent / name for name in _READING_CODE)
    files = (file for at in places for file in (sorted(at.rglob("*.py")) if at.is_dir() else [at]))
    return hash_bytes(b"".join(file.read_bytes() for file in files))
