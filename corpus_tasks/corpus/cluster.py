"""Sends the calls that run a subject to a Dask cluster, if the settings name one.

The same functions run there as here. Only two kinds of value are tied to a machine: a lab, by its
scratch, cache and engine, and a specimen, by its stat signature. They travel beside the rest of a
call, and each side puts its own in their place. Dask is imported by the first such call.
"""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from corpus_tasks.corpus.builds import owner_of
from corpus_tasks.corpus.errands import Errand, Parcel, Post, Wanted, cutting_tools, seen_here
from corpus_tasks.engine.executor import Arguments, Executor, InThisProcess, Outcome, Turns, cores
from corpus_tasks.errors import BadFile, Unavailable
from corpus_tasks.subjects.lab import Lab, Specimen

if TYPE_CHECKING:
    from corpus_tasks.corpus.workspace import Workspace
    from corpus_tasks.engine.cluster.coordinator import Cluster

# doit starts its threads before anyone knows of work, or of workers. Most only wait for a turn.
_MOST_JOBS = 1024


def open_executor(workspace: "Workspace") -> Executor:
    with suppress(BadFile, OSError):  # Broken settings are for the task to report.
        if address := workspace.settings.cluster.scheduler:
            return OnCluster(workspace, address)
    return InThisProcess()


class OnCluster:
    threads = _MOST_JOBS

    def __init__(self, workspace: "Workspace", address: str) -> None:
        self._workspace, self._address = workspace, address
        self._turns = Turns(cores())
        self._own_cores = threading.Semaphore(cores())
        self._guard = threading.Lock()
        self._reached: tuple[Cluster, Post] | Unavailable | None = None

    def turn(self) -> AbstractContextManager[None]:
        return self._turns.take()

    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        parcel = Parcel.of(partial(work, *args, **kwargs))
        if not (labs := [part for part in parcel.parts if isinstance(part, Lab)]):
            with self._own_cores:
                return work(*args, **kwargs)
        cluster, post = self._reach()
        files = [part for part in parcel.parts if isinstance(part, Specimen)]

        def require_unchanged() -> None:
            for file in files:
                file.require_unchanged()

        errand = Errand(post, {lab.build.id: self._wanted(lab) for lab in labs}, parcel)
        try:
            answer = cluster.call(errand.run, doubt=require_unchanged)
        finally:
            with self._guard:
                self._workspace.builds.cache.take_over(post.handover)
        require_unchanged()
        own = {(file.path, file.name, file.digest): file for file in files}
        outcome: Outcome = answer.open(
            lambda lab: labs[0],
            lambda file: own.get((file.path, file.name, file.digest)) or seen_here(file),
        )
        return outcome

    def close(self) -> None:
        if isinstance(self._reached, tuple):
            self._reached[0].close()

    def _wanted(self, lab: Lab) -> Wanted:
        blueprint = self._workspace.builds.started[lab.build.id]
        return Wanted(blueprint.settings, blueprint.image)

    def _reach(self) -> tuple["Cluster", Post]:
        with self._guard:
            try:
                self._reached = self._reached or self._connect()
            except Unavailable as error:
                self._reached = error
            if isinstance(self._reached, Unavailable):
                raise self._reached
            return self._reached

    def _connect(self) -> tuple["Cluster", Post]:
        if not find_spec("distributed"):
            raise Unavailable(
                "corpus.toml names a `scheduler` under [cluster], and Dask is not installed. "
                "Install it with `pip install distributed`, or remove that line."
            )
        from corpus_tasks.engine.cluster.coordinator import Cluster

        workspace = self._workspace
        post = Post(
            root=workspace.layout.root,
            owner=owner_of(workspace.layout),
            run=os.urandom(8).hex(),
            handover=workspace.handover,
            tools=cutting_tools(workspace.memory),
        )
        post.plant_flag()
        workspace.journal.note(f"Connecting to the cluster at {self._address}")
        note = workspace.journal.note
        return Cluster(self._address, post.require_view, note, self._turns.resize), post
