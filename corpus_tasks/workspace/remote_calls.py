"""A call as it travels to a cluster's worker, and how the worker makes it its own.

A worker identifies a build as the coordinator does, through its spec, with a stat cache on its
own disk. Where anything differs it raises `Unavailable`, for which it is refused.
"""

import io
import os
import pickle
import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_file, require_unchanged, settle, signature
from corpus_tasks.engine.launcher import HostLauncher, Launcher
from corpus_tasks.engine.raw import RawCache, WorkersCache
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.engine.store import Store
from corpus_tasks.errors import BadFile, Incomplete, Unavailable
from corpus_tasks.model.build import ImageRecord
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.host import describe_tool, find_program
from corpus_tasks.subjects.runner import SubjectRunner

# They run on the host, whatever the subject. Other versions would cut other bytes.
_CUTTING_TOOLS = ("ffmpeg", "ffprobe", "mkvmerge")

_guard = threading.Lock()
# By run and build, once the worker has proved fit: its launcher, and its own files of the build.
_prepared: dict[tuple[str, str], tuple[Launcher, dict[Path, str]]] = {}


@dataclass(frozen=True, slots=True)
class Payload:
    """A pickled value, with its subject runners and hashed files held apart at any depth."""

    content: bytes
    parts: tuple[SubjectRunner | HashedFile, ...]

    @classmethod
    def of(cls, value: object) -> Self:
        parts: list[SubjectRunner | HashedFile] = []

        class Packer(pickle.Pickler):
            def persistent_id(self, part: object) -> int | None:
                if not isinstance(part, SubjectRunner | HashedFile):
                    return None
                parts.append(part)
                return len(parts) - 1

        Packer(content := io.BytesIO()).dump(value)
        return cls(content.getvalue(), tuple(parts))

    def open(
        self,
        runner: Callable[[SubjectRunner], SubjectRunner],
        hashed_file: Callable[[HashedFile], HashedFile],
    ) -> Any:
        own = [
            runner(part) if isinstance(part, SubjectRunner) else hashed_file(part)
            for part in self.parts
        ]

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, index: int) -> SubjectRunner | HashedFile:
                return own[index]

        return Unpacker(io.BytesIO(self.content)).load()


@dataclass(frozen=True, slots=True)
class RunInfo:
    """What a worker needs to know of one run."""

    root: Path
    owner: str
    run: str
    handover: RawCache
    tools: Mapping[str, str]  # the cutting tools' versions

    def mark_workspace(self) -> None:
        """Write the mark that tells this very workspace from a copy at the same path."""
        self._flag.mkdir(parents=True)

    def require_view(self) -> None:
        if not self._flag.is_dir():
            raise Unavailable(
                f"it does not see the workspace. Mount it there as {self.root}, for writing."
            )
        if not os.access(self._flag, os.W_OK):
            raise Unavailable(
                f"it cannot write to {self.handover.folder}. Mount the workspace for writing, "
                "and start the worker as the same user."
            )

    @property
    def _flag(self) -> Path:
        return self.handover.folder / f"run-{self.run}"


@dataclass(frozen=True, slots=True)
class BuildRequest:
    """What a worker needs to identify a build anew."""

    settings: SubjectSettings
    image: ImageRecord | None


@dataclass(frozen=True, slots=True)
class RemoteCall:
    run_info: RunInfo
    builds: Mapping[str, BuildRequest]
    call: Payload

    def run(self) -> Payload:
        from corpus_tasks.engine.cluster.worker import local_folder

        with scratch_folder(local_folder()) as scratch:
            return Payload.of(self.call.open(partial(self._own_runner, scratch), _require_seen)())

    def _own_runner(self, scratch: Path, runner: SubjectRunner) -> SubjectRunner:
        with _guard:
            if (key := (self.run_info.run, runner.build.id)) not in _prepared:
                programs = self._same_programs(runner, scratch.parent)
                _prepared[key] = self._own_launcher(runner), programs
        launcher, programs = _prepared[key]
        cache = WorkersCache(scratch / "raw", self.run_info.handover, shared=runner.cache)
        return replace(runner, launcher=launcher, cache=cache, scratch=scratch, programs=programs)

    def _same_programs(self, runner: SubjectRunner, folder: Path) -> dict[Path, str]:
        """Return this machine's files of the build, and raise if they are another build's."""
        request = self.builds[runner.build.id]
        with closing(Store(folder)) as store:
            file_cache = FileCache(self.run_info.root, store, StatIndex())
            tools = cutting_tools(file_cache)
            try:
                spec = BuildSpec(request.settings, request.image, file_cache)
                build, programs = spec.build, spec.programs
            except BadFile as error:
                raise Unavailable(str(error)) from None
        cure = "Install the same programs there."
        if build.id != runner.build.id:
            raise Unavailable(
                f"it has another build: {build.label}, not {runner.build.label}. {cure}"
            )
        for name, version in self.run_info.tools.items():
            if (found := tools.get(name, "none")) != version:
                raise Unavailable(f"it has another {name}: {found}, not {version}. {cure}")
        return programs

    def _own_launcher(self, runner: SubjectRunner) -> Launcher:
        if not (record := self.builds[runner.build.id].image):
            return HostLauncher(self.run_info.root)
        from corpus_tasks.engine.docker.images import find_pinned
        from corpus_tasks.engine.docker.launcher import DockerLauncher

        image = find_pinned(record.id, record.repo_digest, progress=lambda _: None)
        # Workers may share an engine, so only the containers of earlier runs are leftovers.
        label = f"{self.run_info.owner}/{self.run_info.run}"
        _remove_leftovers(f"{self.run_info.owner}/", but=label)
        return DockerLauncher(image.id, label)


def cutting_tools(file_cache: FileCache) -> dict[str, str]:
    paths = {name: find_program(name, file_cache) for name in _CUTTING_TOOLS}
    return {name: describe_tool(path, file_cache).version for name, path in paths.items() if path}


def seen_here(file: HashedFile) -> HashedFile:
    """Return another machine's file as it is seen here.

    Some mounts make up inodes and times, and then the hash decides.
    """
    own = signature(stat := file.path.stat())
    if own != file.signature:
        settle(stat)
        if _digest(file.path, own) != file.digest:
            raise Incomplete(f"{file.path} differs between the machines. Check their mounts.")
    sidecars = tuple(map(seen_here, file.sidecars))
    return replace(file, signature=own, zfs_copy=None, sidecars=sidecars)


@lru_cache(maxsize=1 << 16)
def _digest(path: Path, own: str) -> str:
    digest = hash_file(path)
    require_unchanged(path, own)
    return digest


def _require_seen(file: HashedFile) -> HashedFile:
    try:
        return seen_here(file)
    except (OSError, Incomplete) as error:
        raise Unavailable(
            f"it does not see {file.path} as the coordinator does. Check its mounts."
        ) from error


def _remove_leftovers(prefix: str, but: str) -> None:
    from corpus_tasks.engine.docker.connection import engine, refusal_as
    from corpus_tasks.engine.docker.launcher import OWNER_LABEL, remove_leftovers

    with refusal_as(Unavailable):
        containers = engine().api.containers(all=True, filters={"label": OWNER_LABEL})
    for label in {container["Labels"][OWNER_LABEL] for container in containers} - {but}:
        if label.startswith(prefix):
            remove_leftovers(label)
