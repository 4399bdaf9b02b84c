"""A build as the settings describe it. No subject or engine is started to identify it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.launcher import Launcher
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.model.build import Build, ImageRecord
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.generations import generations_of, trust
from corpus_tasks.subjects.kinds import subject_class
from corpus_tasks.subjects.reading_code import SHARED, source_key
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.subjects.subject import BuildParts, Subject

# These say, in order, what a change in each of `BuildSpec.key_parts` means.
KEY_REASONS = (
    "the build changed",
    "the output is read differently",
    "the subject no longer does what it did in its cached runs",
)


@dataclass
class BuildSpec:
    """A build's identity and its settings, from which a `SubjectRunner` can be made."""

    settings: SubjectSettings
    image: ImageRecord | None
    file_cache: FileCache

    @cached_property
    def build(self) -> Build:
        parts, image = self._parts, self.image
        limit = filter(None, [self.settings.hang_after])  # It decides what a run's result is.
        build_id = key_of(self.settings.kind, parts.identity, image and image.id, *limit)
        return Build(
            id=build_id,
            kind=self.settings.kind,
            version=image.version if image else parts.version,
            mode=parts.mode,
            image=image.reference if image else None,
            digest=image.id if image else None,
            tools=parts.tools,
            created=image.created if image else "",
            generation=generations_of(build_id, self.file_cache).trusted,
        )

    @property
    def key_parts(self) -> tuple[str, str, str]:
        """The keys that a stored observation depends on, apart from its file."""
        return self.build.id, self._classifier, self.build.generation or "first"

    @property
    def records_outputs(self) -> bool:
        return self._parts.recorder is not None

    @property
    def programs(self) -> dict[Path, str]:
        """The files of a host build, each with the signature that it had when it was hashed."""
        return {path: self.file_cache.stats.note(path) for path in self._parts.programs}

    def runner(self, launcher: Launcher, cache: RawCache, scratch: Path) -> SubjectRunner:
        parts = self._parts
        return SubjectRunner(
            self.build,
            parts.subject(launcher, scratch),
            launcher,
            cache,
            scratch,
            self.settings.timeout,
            parts.copies_needed,
            parts.recorder,
            self.programs,
            self.settings.hang_after,
        )

    def trust(self, generation: str) -> None:
        """Use the cached runs of this generation from now on, and no others."""
        trust(self.build.id, self.file_cache, generation, in_place_of=self.build.generation)
        self.build = self.build.model_copy(update={"generation": generation})

    def vocabulary(self) -> list[str]:
        """Return the subject's known states and detections, as the audit names them."""
        states, detections = self.subject_class.states, self.subject_class.detections
        return [*(f"state: {s}" for s in states), *(f"detection: {d}" for d in detections)]

    def introduction(self) -> tuple[str, dict[str, str]]:
        """Return the application's name with its version, and the versions of its tools."""
        if known := self.file_cache.recall("introduction", self.build.id):
            application, tools = json.loads(known)
            return application, tools
        return f"{self.build.kind} {self.build.version}".strip(), self.build.tools

    def introduce(self, application: str, tools: dict[str, str]) -> None:
        """Store what `introduction` returns for this build."""
        self.file_cache.keep(
            json.dumps([application, tools]).encode(), "introduction", self.build.id
        )

    def learn_introduction(self, raw: RawOutput) -> None:
        """Store the versions that this raw output names, unless they are already known."""
        is_known = raw.crash or self.file_cache.recall("introduction", self.build.id)
        if not is_known and (versions := self.subject_class.versions_in(raw)):
            self.introduce(*versions)

    def reading_key(self, code: str) -> str:
        """Return the key of reading output under these settings, by the source with this key."""
        parts = self._parts
        return key_of(code, parts.reading, parts.recorder and parts.recorder.ignored)

    @cached_property
    def subject_class(self) -> type[Subject]:
        return subject_class(self.settings.kind, self.file_cache)

    @cached_property
    def _classifier(self) -> str:
        """The key of how raw output is read. A change rereads that output, and runs nothing."""
        return self.reading_key(source_key(*SHARED, *self._parts.reading_code))

    @cached_property
    def _parts(self) -> BuildParts:
        image_id = self.image.id if self.image else None
        return self.subject_class.build_parts(self.settings, image_id, self.file_cache)
