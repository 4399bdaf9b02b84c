"""Sends the calls that run a subject to a Dask cluster, if the settings name one.

The same functions run there as here. Only two kinds of value are tied to a machine: a subject
runner, by its scratch, cache and engine, and a hashed file, by its stat signature. They travel
beside the rest of a call, and each side puts its own in their place. The first call imports Dask.
"""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from corpus_tasks.engine.executor import Arguments, Outcome, Turns, cores
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.errors import Unavailable
from corpus_tasks.subjects.kinds import is_in_workspace
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.builds import Builds, owner_of
from corpus_tasks.workspace.remote_calls import (
    BuildRequest,
    Payload,
    RemoteCall,
    RunInfo,
    cutting_tools,
    seen_here,
)

if TYPE_CHECKING:
    from corpus_tasks.engine.cluster.coordinator import Cluster

# Threads start before anyone knows how many workers there are. Most only wait for a turn.
_MOST_JOBS = 1024


class OnCluster:
    threads = _MOST_JOBS

    def __init__(self, address: str, builds: Builds, handover: RawCache) -> None:
        self._address, self._builds, self._handover = address, builds, handover
        self._turns = Turns(cores())
        self._own_cores = threading.Semaphore(cores())
        self._guard = threading.Lock()
        self._reached: tuple[Cluster, RunInfo] | Unavailable | None = None

    def turn(self) -> AbstractContextManager[None]:
        return self._turns.take()

    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        payload = Payload.of(partial(work, *args, **kwargs))
        if not (runners := [part for part in payload.parts if isinstance(part, SubjectRunner)]):
            with self._own_cores:
                return work(*args, **kwargs)
        cluster, run_info = self._reach()
        files = [part for part in payload.parts if isinstance(part, HashedFile)]

        def require_unchanged() -> None:
            for file in files:
                file.require_unchanged()

        remote_call = RemoteCall(
            run_info, {runner.build.id: self._request_for(runner) for runner in runners}, payload
        )
        try:
            answer = cluster.call(remote_call.run, doubt=require_unchanged)
        finally:
            with self._guard:
                self._builds.cache.take_over(run_info.handover)
        require_unchanged()
        own = {(file.path, file.name, file.digest): file for file in files}
        outcome: Outcome = answer.open(
            lambda runner: runners[0],
            lambda file: own.get((file.path, file.name, file.digest)) or seen_here(file),
        )
        return outcome

    def close(self) -> None:
        if isinstance(self._reached, tuple):
            self._reached[0].close()

    def _request_for(self, runner: SubjectRunner) -> BuildRequest:
        spec = self._builds.started[runner.build.id]
        if is_in_workspace(spec.subject_class):
            raise Unavailable(
                f"corpus.toml: workers cannot load {spec.settings.kind} from the workspace. "
                "Install it as a package, here and on them, or remove `scheduler` under [cluster]."
            )
        return BuildRequest(spec.settings, spec.image)

    def _reach(self) -> tuple["Cluster", RunInfo]:
        with self._guard:
            try:
                self._reached = self._reached or self._connect()
            except Unavailable as error:
                self._reached = error
            if isinstance(self._reached, Unavailable):
                raise self._reached
            return self._reached

    def _connect(self) -> tuple["Cluster", RunInfo]:
        if not find_spec("distributed"):
            raise Unavailable(
                "corpus.toml names a `scheduler` under [cluster], and Dask is not installed. "
                "Install it with `pip install distributed`, or remove that line."
            )
        from corpus_tasks.engine.cluster.coordinator import Cluster

        builds, note = self._builds, self._builds.journal.note
        run_info = RunInfo(
            root=builds.layout.root,
            owner=owner_of(builds.layout),
            run=os.urandom(8).hex(),
            handover=self._handover,
            tools=cutting_tools(builds.file_cache),
        )
        run_info.mark_workspace()
        note(f"Connecting to the cluster at {self._address}")
        return Cluster(self._address, run_info.require_view, note, self._turns.resize), run_info
