"""Runs one build on files, and caches its raw output.

A runner touches no database and holds no open resource, so it can be sent to another machine.
"""

import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of, signature
from corpus_tasks.engine.launcher import HostLauncher, Launcher, Step, View
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.engine.sandbox import Program, run_on_copy
from corpus_tasks.engine.scheduler import holding
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import CorpusError, SlowPattern, Unavailable
from corpus_tasks.media.inventory import Inventory, inventory_argv, take_inventory
from corpus_tasks.model.build import Build
from corpus_tasks.model.codes import last_words
from corpus_tasks.model.observation import Findings, Observation, Track
from corpus_tasks.subjects.batches import observe_in_batch
from corpus_tasks.subjects.host import require_same_programs
from corpus_tasks.subjects.mounting import original_to_mount
from corpus_tasks.subjects.outputs import OutputRecorder, signature_before_run
from corpus_tasks.subjects.subject import Outdated, Subject

# Every run gets this long. Beyond it, a subject may be ten times slower than playback at 1080p.
_BASE_SECONDS = 600
_SECONDS_PER_PIXEL_SECOND = 10 / (1920 * 1080)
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
    may_batch: bool = False

    def observe(self, file: HashedFile, *, fresh: bool = False) -> Observation:
        """Return what the build does to this content under this name, cached unless `fresh`."""
        with exclusively(raw_key(file, self.build)):
            cached = None if fresh else self.raw(file)
            is_usable = cached and (self.may_batch or not cached.is_from_batch)
            if cached and is_usable and (seen := self._read_cached(cached, file)):
                return seen
            if self.may_batch and (seen := observe_in_batch(self, file)):
                return seen
            with self._run_subject(file) as raw:
                return self.keep(file, raw)

    def batching(self) -> Self:
        """Return the same runner, whose `observe` lets a small file share a run with other jobs'.

        If the result is a surprise and `ran_in_batch`, observe again with the plain runner.
        """
        return replace(self, may_batch=True)

    def ran_in_batch(self, file: HashedFile) -> bool:
        """Return whether the file's cached run is one that it shared."""
        with exclusively(raw_key(file, self.build)):
            return bool((raw := self.raw(file)) and raw.is_from_batch)

    def keep(self, file: HashedFile, raw: RawOutput) -> Observation:
        """Return what a new run says, and cache it. Output that cannot be read is not cached."""
        try:
            observation = self.read(raw)
        except SlowPattern:
            self.cache.put(raw_key(file, self.build), raw)
            raise
        self.cache.put(raw_key(file, self.build), raw)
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
        if step := raw.crashed_step:
            words = last_words(map(raw.masked, raw.lines(f"{step}.stderr")))
            seen = seen.model_copy(update={"codes": tuple(sorted({*seen.codes, words}))})
        return self.recorder.read(seen, raw) if self.recorder else seen

    def in_generation(self, generation: str) -> Self:
        """Return the same runner, with the cached runs of another generation."""
        return replace(self, build=self.build.model_copy(update={"generation": generation}))

    def _read_cached(self, cached: RawOutput, file: HashedFile) -> Observation | None:
        """Return what a cached output says, after adding any logs that an old version left out.

        A part of a batch may say nothing, as when a new pattern fits a line that names no file.
        """
        try:
            return self.read(cached)
        except Outdated as outdated:
            addition = outdated.addition
        except CorpusError:
            if cached.is_from_batch:
                return None
            raise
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
        if self.recorder or on_host.original:
            file.require_unchanged()

    @contextmanager
    def _run_subject(self, file: HashedFile) -> Iterator[RawOutput]:
        copy_signature = ""
        original = (
            original_to_mount(file, self.launcher, self.scratch)
            if self.subject.only_reads
            else None
        )

        def provide(copy: Path) -> None:
            nonlocal copy_signature
            file.copy_sidecars(copy.parent)
            if original:
                copy.touch()
                copy_signature = signature(copy.stat())
            else:
                file.hand_over(copy)
                copy_signature = signature_before_run(copy) if self.recorder else ""

        with (
            self._room_for(file, is_mounted=bool(original)) as scratch,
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
                original=original,
            ) as raw,
        ):
            yield raw

    @contextmanager
    def _room_for(self, copied: HashedFile | None, *, is_mounted: bool = False) -> Iterator[Path]:
        """Yield the scratch folder, with space reserved for the copies of this file."""
        zfs_copy = copied and copied.ready_zfs_copy
        scratch = zfs_copy.scratch if zfs_copy else self.scratch
        copies = self.copies_needed - bool(zfs_copy or is_mounted)
        with reserve(scratch, copied.size * copies if copied else 0):
            yield scratch

    @property
    def usual_seconds(self) -> float:
        """The time that any file may take, unless it has a rule of its own."""
        return self.timeout or _BASE_SECONDS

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
