"""A workspace's two builds: the pinned reference build, and the build under test."""

import contextlib
import os
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.launcher import HostLauncher, Launcher
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import Unavailable, WrongCall, public_errors
from corpus_tasks.media.tools import require_tools
from corpus_tasks.messages import Message
from corpus_tasks.model.build import Build, ImageRecord, Pin
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.layout import Layout
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.generations import generations_of
from corpus_tasks.subjects.runner import SubjectRunner, raw_key
from corpus_tasks.subjects.subject import Subject
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.settings import read_settings

_SEEN = "build"


@dataclass(frozen=True, slots=True)
class Choice:
    """How one call departs from the settings in picking the build under test."""

    tag: str | None = None
    image: str | None = None
    no_pull: bool = False
    mode: str | None = None


def is_settings_file(word: str) -> bool:
    """Return whether a word that names a build names a settings file, and not an image."""
    return word.endswith(".toml")


def owner_of(layout: Layout) -> str:
    """Return the id that tells this workspace's containers and scratch from those of others."""
    return key_of(os.uname().nodename, str(layout.root.resolve()))[:16]


@dataclass
class Builds:
    layout: Layout
    settings: SubjectSettings
    file_cache: FileCache
    journal: Journal
    scratch: Path
    dry: bool
    started: dict[str, BuildSpec] = field(default_factory=dict)  # those with a runner, by build id
    _runners: dict[tuple[str, str], SubjectRunner] = field(default_factory=dict)

    @cached_property
    def reference(self) -> BuildSpec:
        """The build that makes catalogs and clips. The first use of an image pins it."""
        if not (named := self.settings.image_name):
            return self.spec(None)
        if self.pin and self.pin.image.reference == named:
            return self.spec(self.pin.image)
        image = self._find(named, refresh=False)
        self.move_pin(image)
        return self.spec(image)

    @property
    def reference_is_known(self) -> bool:
        """Return whether the reference build can be named without a Docker engine."""
        named = self.settings.image_name
        return not named or bool(self.pin and self.pin.image.reference == named)

    @cached_property
    def pin(self) -> Pin | None:
        content = self.file_cache.read(self.layout.pin)
        return None if content is None else parse(Pin, content, self.layout.pin.name)

    def under_test(self, choice: Choice) -> BuildSpec:
        """Return the build that the tag points at today, or that is installed on the host."""
        from corpus_tasks.engine.docker.images import with_tag

        named = choice.image or self.settings.image_name
        if choice.tag and not named:
            raise WrongCall("--tag needs an image. Set `image` in corpus.toml, or pass --image.")
        if named and choice.tag:
            named = with_tag(named, choice.tag)
        image = self._find(named, refresh=not choice.no_pull) if named else None
        spec = self.spec(image, choice.mode)
        # A wrapper on PATH stays the same while the program behind it is replaced.
        return spec if image else replace(spec, file_cache=replace(self.file_cache, afresh=True))

    def named(self, word: str | None, *, no_pull: bool) -> BuildSpec:
        """Return the build that a tag, an image or a settings file names, or that under test."""
        if word and is_settings_file(word):
            return replace(self, settings=self.settings_in(word)).under_test(
                Choice(no_pull=no_pull)
            )
        image = self.image_named(word) if word else None
        return self.under_test(Choice(image=image, no_pull=no_pull))

    def settings_in(self, file: str) -> SubjectSettings:
        if not (self.layout.root / file).exists():
            raise WrongCall(f"there is no {file} in the workspace.")
        return read_settings(self.layout.root / file, self.file_cache).subject

    def image_named(self, word: str) -> str:
        """Return the whole name of an image that may be given by its tag alone."""
        from corpus_tasks.engine.docker.images import with_tag

        if {":", "/"} & {*word}:
            return word
        if not (image := self.settings.image_name):
            raise WrongCall(
                f"the subject runs on the host, so it has no tag '{word}'. Name a copy of "
                "corpus.toml that runs the other build, such as broken.toml, or an image as "
                "NAME:TAG."
            )
        return with_tag(image, word)

    def spec(self, image: ImageRecord | None, mode: str | None = None) -> BuildSpec:
        settings = self.settings
        if mode and "mode" in settings.known_keys():
            settings = settings.model_copy(update={"mode": mode})
        elif mode:
            raise WrongCall(
                f"--mode cannot be used: the {settings.kind} subject has only one mode."
            )
        return BuildSpec(settings, image, self.file_cache)

    def move_pin(self, image: ImageRecord) -> None:
        """Make `image` the reference build, as long as the settings name what they name now."""
        image = image.model_copy(update={"reference": self.settings.image_name})
        pin = self.pin
        previous = (pin.previous if pin.image.id == image.id else pin.image) if pin else None
        self.pin = Pin(image=image, previous=previous)
        self.reference = self.spec(image)
        if not self.dry:
            self._keep_from_pruning(image)
            write_atomically(self.layout.pin, render(self.pin))
            self.file_cache.stats.refresh(self.layout.pin)
            self.journal.note(f"corpus.lock now pins {self.reference.build.label}")

    def runner(self, spec: BuildSpec) -> SubjectRunner:
        """Call it on the main thread, and only when there is work: it may start a download."""
        build_id, reading, _ = spec.key_parts  # Two settings files may differ only in patterns.
        if (key := (build_id, reading)) not in self._runners:
            require_tools("ffprobe")
            self.journal.note(Message(f"Running {spec.build.described()}"))
            with public_errors():
                self._runners[key] = spec.runner(self._launcher(spec), self.cache, self.scratch)
            self.started[build_id] = spec
            if not (store := self.file_cache.store).latest(_SEEN, build_id):
                store.commit(_SEEN, build_id, Result(f"{time.time_ns():020}", render(spec.build)))
        return self._runners[key].in_generation(spec.build.generation)

    def seen(self) -> list[Build]:
        """Return the builds that have run here, in the order of their first runs."""
        results = sorted(self.file_cache.store.current(_SEEN).values())
        return [parse(Build, result.value, "a build in the store") for result in results]

    def raw(self, build: Build, file: HashedFile) -> RawOutput | None:
        """Return the output of a build's run on a file, if it is cached and still trusted."""
        generation = generations_of(build.id, self.file_cache).trusted
        return self.cache.get(raw_key(file, build.model_copy(update={"generation": generation})))

    def trust(self, spec: BuildSpec, generation: str) -> None:
        """Use this generation of a build's cached runs from now on, as the reference build too."""
        reference = vars(self).get("reference")
        spec.trust(generation)
        if reference and reference.build.id == spec.build.id:
            reference.build = spec.build

    def subject_of(self, spec: BuildSpec) -> Subject:
        return self.reader_of(spec).subject

    def reader_of(self, spec: BuildSpec) -> SubjectRunner:
        """Return a runner that only reads what a build has left, with neither lock nor engine."""
        return spec.runner(HostLauncher(self.layout.root), self.cache, self.scratch)

    @property
    def cache(self) -> RawCache:
        return RawCache(self.layout.raw_cache)

    def _launcher(self, spec: BuildSpec) -> Launcher:
        if not (record := spec.image):
            return HostLauncher(self.layout.root)
        from corpus_tasks.engine.docker.images import find_pinned, keep
        from corpus_tasks.engine.docker.launcher import DockerLauncher, remove_leftovers

        image = find_pinned(record.id, record.repo_digest, self._tell)
        if self.pin and self.pin.image.id == record.id:
            keep(image)
        owner = owner_of(self.layout)
        if not self._runners and (count := remove_leftovers(owner)):
            self.journal.note(f"removed {count} container(s) that a killed run left")
        return DockerLauncher(image.id, owner)

    def _keep_from_pruning(self, record: ImageRecord) -> None:
        """Tag the image, so that pruning keeps it. An imported one is tagged when it first runs."""
        from corpus_tasks.engine.docker.images import find_pinned, keep

        with contextlib.suppress(Unavailable):
            keep(find_pinned(record.id, "", self.journal.note))

    def _tell(self, progress: str) -> None:
        self.journal.note(Message(progress))  # An image's name is in the settings, or in the call.

    def _find(self, reference: str, *, refresh: bool) -> ImageRecord:
        from corpus_tasks.engine.docker.images import find_image

        image = find_image(reference, refresh=refresh, progress=self._tell)
        return ImageRecord(
            reference=reference,
            id=image.id,
            repo_digest=image.repo_digest,
            version=image.version,
            created=image.created.isoformat(timespec="seconds") if image.created else "",
        )
