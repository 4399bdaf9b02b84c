"""One build, ready to run. `observe` is the only way in which a subject meets a file.

A lab touches no database and holds no open resource, so it can be sent to another machine.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from corpus_tasks.engine.files import clone
from corpus_tasks.engine.hashing import hash_file, key_of, require_unchanged, signature
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.runner import Runner
from corpus_tasks.engine.sandbox import Program, run_on_copy
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.build import Build
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.subject import Subject

# Every run gets this long. Beyond it, a subject may be ten times slower than playback at 1080p.
_BASE_SECONDS = 600
_SECONDS_PER_PIXEL_SECOND = 10 / (1920 * 1080)


@dataclass(frozen=True, slots=True)
class Spare:
    """A file's twin in a ZFS clone. One run may use it up, in place of a copy."""

    path: Path
    scratch: Path  # in the same clone, since only there can it be moved without a copy


@dataclass(frozen=True, slots=True)
class Specimen:
    """A file to show to a subject."""

    path: Path
    name: str  # the base name under which the subject sees it
    digest: str
    signature: str  # as it was when `digest` was taken
    timeout: float | None = None
    spare: Spare | None = None

    @classmethod
    def of(cls, path: Path, name: str, timeout: float | None = None) -> Self:
        """For a file that the stat cache does not know."""
        before = signature(path.stat())
        return cls(path, name, hash_file(path), before, timeout)

    @property
    def size(self) -> int:
        return int(self.signature.partition(":")[0])

    def require_unchanged(self) -> None:
        require_unchanged(self.path, self.signature)

    def copy_to(self, target: Path) -> None:
        clone(self.path, target)
        self.require_unchanged()

    @property
    def ready_spare(self) -> Spare | None:
        """The spare, if it is unused, and was cloned from the very bytes that were hashed."""
        with suppress(OSError):
            found = self.spare and self.spare.path.lstat()
            # Through a second link, one run would write to another's file.
            if found and found.st_nlink == 1 and signature(found) == self.signature:
                return self.spare
        return None

    def hand_over(self, target: Path) -> None:
        """Put a disposable file at `target`: the spare, or else a copy."""
        if spare := self.ready_spare:
            with suppress(OSError):
                # A subject must not be able to tell it from a copy.
                os.chown(spare.path, os.getuid(), os.getgid())
                spare.path.chmod(0o644)
                os.utime(spare.path)
                spare.path.rename(target)
                return
        self.copy_to(target)


@dataclass(frozen=True, slots=True)
class Lab:
    build: Build
    subject: Subject
    runner: Runner
    cache: RawCache
    scratch: Path
    timeout: float | None = None
    # A subject that rewrites its file needs room for both versions.
    copies_needed: int = 1

    def observe(self, file: Specimen, *, fresh: bool = False) -> Observation:
        """What the build does to this content under this name. It runs once, unless `fresh`."""
        key = raw_key(file, self.build)
        with _exclusively(key):
            if not fresh and (cached := self.cache.get(key)):
                return self.subject.read(cached)
            with self.run(self.subject, file) as raw:
                observation = self.subject.read(raw)  # First, since nonsense must not be cached.
                self.cache.put(key, raw)
                return observation

    def replay(self, file: Specimen) -> Observation:
        """Run again past the cache, and leave the cache as it is."""
        with self.run(self.subject, file) as raw:
            return self.subject.read(raw)

    def raw(self, file: Specimen) -> RawOutput | None:
        """The output behind the observation of this file, if it is in the cache."""
        return self.cache.get(raw_key(file, self.build))

    @contextmanager
    def run(
        self, program: Program, file: Specimen, provide: Callable[[Path], None] | None = None
    ) -> Iterator[RawOutput]:
        """Run on a disposable copy, or on whatever `provide` puts at the path that it is given."""
        spare = None if provide else file.ready_spare
        scratch = spare.scratch if spare else self.scratch
        with (
            reserve(scratch, 0 if provide else file.size * (self.copies_needed - bool(spare))),
            run_on_copy(
                program,
                self.runner,
                provide or file.hand_over,
                name=file.name,
                scratch=scratch,
                limits=self.limits(file),
            ) as raw,
        ):
            yield raw

    def limits(self, file: Specimen) -> Limits:
        def by_length() -> float:
            inventory = take_inventory(file.path)
            pixels = max(inventory.pixels, 640 * 360)
            return round(_BASE_SECONDS + inventory.seconds * pixels * _SECONDS_PER_PIXEL_SECOND)

        chosen = file.timeout or self.timeout
        return Limits(chosen) if chosen else Limits(_BASE_SECONDS, extend=by_length)


def raw_key(file: Specimen, build: Build) -> str:
    return key_of(file.digest, file.name, build.id)


_guard = threading.Lock()
_turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()


def _exclusively(key: str) -> threading.Semaphore:
    """Twin files in two folders share a key: one must not replace what the other is reading."""
    with _guard:
        return _turns.setdefault(key, threading.Semaphore())
