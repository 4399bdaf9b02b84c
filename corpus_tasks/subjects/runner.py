"""Runs one build on files, and caches its raw output.

A runner touches no database and holds no open resource, so it can be sent to another machine.
"""

import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from signal import SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV
from typing import Self
from weakref import WeakValueDictionary

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.launcher import HostLauncher, Launcher, Step, View
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.sandbox import Program, run_on_copy
from corpus_tasks.engine.scheduler import holding
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import SlowPattern, Unavailable
from corpus_tasks.media.inventory import Inventory, inventory_argv, take_inventory
from corpus_tasks.model.build import Build
from corpus_tasks.model.codes import last_words
from corpus_tasks.model.observation import Findings, Observation, Track
from corpus_tasks.subjects.host import require_same_programs
from corpus_tasks.subjects.outputs import OutputRecorder, signature_before_run
from corpus_tasks.subjects.subject import Outdated, Subject

# Every run gets this long. Beyond it, a subject may be ten times slower than playback at 1080p.
_BASE_SECONDS = 600
_SECONDS_PER_PIXEL_SECOND = 10 / (1920 * 1080)
# A shell exits with these when the program that it started crashes.
_CRASHES = {128 + number for number in (SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV)}
HANG = "hang"


@dataclass(frozen=True, slots=True)
class _Listing:
    """A program that lists a file's tracks with ffprobe."""

    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        return [Step("tracks", inventory_argv(view.alias))]


@dataclass(frozen=True, slots=True)
class SubjectRunner:
    """One build that is ready to run. It gives the subject only disposable copies of files."""

    build: Build
    subject: Subject
    launcher: Launcher
    cache: RawCache
    scratch: Path
    timeout: float | None = None
    # A subject that rewrites its file needs room for both versions.
    copies_needed: int = 1
    recorder: OutputRecorder | None = None
    programs: Mapping[Path, str] = field(default_factory=dict)  # see `BuildSpec.programs`
    hang_after: float | None = None

    def observe(self, file: HashedFile, *, fresh: bool = False) -> Observation:
        """Return what the build does to this content under this name, cached unless `fresh`."""
        key = raw_key(file, self.build)
        with exclusively(key):
            if not fresh and (cached := self.cache.get(key)):
                return self._read_cached(cached, file)
            with self._run_subject(file) as raw:
                try:
                    observation = self.read(raw)  # Read first, so that bad output is not cached.
                except SlowPattern:
                    self.cache.put(key, raw)
                    raise
                self.cache.put(key, raw)
                return observation

    def cached(self, file: HashedFile) -> Observation | None:
        """Return what the cache says of this file, if it says anything. The subject is not run."""
        with exclusively(raw_key(file, self.build)):
            raw = self.raw(file)
            return self._read_cached(raw, file) if raw else None

    def read(self, raw: RawOutput) -> Observation:
        """Return what the subject said and wrote in this run."""
        if raw.has_hung:  # How far it had got by then is chance.
            return Findings().observation(
                result=False, state=[HANG], outputs=() if self.recorder else None
            )
        seen = self.subject.read(raw)
        crashed = (step for step, code in raw.exit_codes.items() if code < 0 or code in _CRASHES)
        if step := next(crashed, None):
            words = last_words(map(raw.masked, raw.lines(f"{step}.stderr")))
            seen = seen.model_copy(update={"codes": tuple(sorted({*seen.codes, words}))})
        return self.recorder.read(seen, raw) if self.recorder else seen

    def in_generation(self, generation: str) -> Self:
        """Return the same runner, with the cached runs of another generation."""
        return replace(self, build=self.build.model_copy(update={"generation": generation}))

    def _read_cached(self, cached: RawOutput, file: HashedFile) -> Observation:
        """Return what a cached output says, after adding any logs that an old version left out."""
        try:
            return self.read(cached)
        except Outdated as outdated:
            addition = outdated.addition
        on_host = replace(self, launcher=HostLauncher(self.scratch), timeout=None)
        with on_host.run(addition, replace(file, timeout=None), file.link_at) as added:
            file.require_unchanged()
            shutil.copytree(cached.folder, added.folder, dirs_exist_ok=True)
            exit_codes = {**cached.exit_codes, **added.exit_codes}
            whole = replace(cached, folder=added.folder, exit_codes=exit_codes)
            observation = self.read(whole)
            self.cache.put(raw_key(file, self.build), whole)
            return observation

    def replay(self, file: HashedFile) -> Observation:
        """Run the subject again and return what it did, without reading or writing the cache."""
        with self._run_subject(file) as raw:
            return self.read(raw)

    def raw(self, file: HashedFile) -> RawOutput | None:
        """Return the raw output behind this file's observation, if it is in the cache."""
        return self.cache.get(raw_key(file, self.build))

    def tracks(self, file: HashedFile) -> tuple[Track, ...]:
        """Return a file's tracks by the host's ffprobe, for a subject that lists none.

        Every build shares the cached answer.
        """
        key = tracks_key(file)
        with exclusively(key):
            if not (raw := self.cache.get(key)):
                on_host = replace(self, launcher=HostLauncher(self.scratch), timeout=None)
                with on_host.run(_Listing(), replace(file, timeout=None), file.link_at) as listed:
                    file.require_unchanged()
                    # Even for a file that is not media, it prints an empty object.
                    if not (listed.crash or listed.text("tracks.stdout")):
                        complaint = listed.masked(listed.text("tracks.stderr"))[-300:]
                        raise Unavailable(f"ffprobe does not work: {complaint}. Reinstall it.")
                    raw = self.cache.put(key, listed)
            return Inventory.parse(raw.text("tracks.stdout")).tracks

    @contextmanager
    def run(
        self, program: Program, file: HashedFile, provide: Callable[[Path], None] | None = None
    ) -> Iterator[RawOutput]:
        """Run on a disposable copy, or on whatever `provide` puts at the path that it is given."""
        with self._room_for(None if provide else file) as scratch:
            provide, limits = provide or file.hand_over, self.limits(file)
            with run_on_copy(
                program, self.launcher, provide, name=file.name, scratch=scratch, limits=limits
            ) as raw:
                yield raw

    def conclude(self, file: HashedFile, on_host: View, copy_signature: str) -> None:
        """Finish a run: check that the build did not change, and record what the subject wrote."""
        require_same_programs(self.programs)
        if self.recorder:
            self.recorder.record(file, on_host, copy_signature, self.cache)
            file.require_unchanged()

    @contextmanager
    def _run_subject(self, file: HashedFile) -> Iterator[RawOutput]:
        copy_signature = ""

        def provide(copy: Path) -> None:
            nonlocal copy_signature
            file.hand_over(copy)
            file.copy_sidecars(copy.parent)
            copy_signature = signature_before_run(copy) if self.recorder else ""

        with (
            self._room_for(file) as scratch,
            run_on_copy(
                self.subject,
                self.launcher,
                provide,
                name=file.name,
                scratch=scratch,
                limits=Limits(self.hang_after, may_hang=True)
                if self.hang_after
                else self.limits(file),
                after=lambda on_host: self.conclude(file, on_host, copy_signature),
            ) as raw,
        ):
            yield raw

    @contextmanager
    def _room_for(self, copied: HashedFile | None) -> Iterator[Path]:
        """Yield the scratch folder, with space reserved for the copies of this file."""
        zfs_copy = copied and copied.ready_zfs_copy
        scratch = zfs_copy.scratch if zfs_copy else self.scratch
        with reserve(scratch, copied.size * (self.copies_needed - bool(zfs_copy)) if copied else 0):
            yield scratch

    def limits(self, file: HashedFile) -> Limits:
        def by_length() -> float:
            inventory = take_inventory(file.path)
            pixels = max(inventory.pixels, 640 * 360)
            return round(_BASE_SECONDS + inventory.seconds * pixels * _SECONDS_PER_PIXEL_SECOND)

        chosen = file.timeout or self.timeout
        return Limits(chosen) if chosen else Limits(_BASE_SECONDS, extend=by_length)


def raw_key(file: HashedFile, build: Build) -> str:
    return key_of(file.content_key, file.name, build.id, *filter(None, [build.generation]))


def tracks_key(file: HashedFile) -> str:
    return key_of(file.digest, file.name, inventory_argv(Path()))


_guard = threading.Lock()
_key_locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()


def exclusively(key: str) -> AbstractContextManager[None]:
    """Return the lock for this cache key.

    Identical files in two folders share a key, and one must not replace what the other is reading.
    """
    with _guard:
        return holding(_key_locks.setdefault(key, threading.Semaphore()))
