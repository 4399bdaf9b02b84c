"""Runs a subject again where an earlier run may mislead: in a batch, or cached for a host build.

A host subject's fresh runs decide which of its cached ones are trusted. Each is cached apart at
first, since it may be the first of a new generation.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from corpus_tasks.engine.executor import Executor
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message, counted
from corpus_tasks.model.differences import difference
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.generations import generations_of
from corpus_tasks.subjects.runner import SubjectRunner, raw_key
from corpus_tasks.workspace.workspace import Workspace

Seen = TypeVar("Seen", bound=Observation)

_UNREVIEWED = "unreviewed"
_DISTRUSTED = (
    "The files that identify the build are unchanged, yet on {files} it no longer does what it "
    "did. So its cached runs are not trusted any more."
)


def observe_expecting(
    executor: Executor,
    observe: Callable[[SubjectRunner], Seen],
    runner: SubjectRunner,
    file: HashedFile,
    is_expected: Callable[[Seen], bool] | None,
) -> Seen:
    """Return what `observe` gives in a batch if that is expected, or else what it gives alone."""
    if is_expected:
        seen = executor.call(observe, runner.batching())
        if is_expected(seen) or not runner.ran_in_batch(file):
            return seen
    return executor.call(observe, runner)


def runner_for_fresh_runs(workspace: Workspace, spec: BuildSpec) -> SubjectRunner:
    """Return the runner whose runs `review` takes over. An image is all there is to its build."""
    runner = workspace.builds.runner(spec)
    return runner if spec.image else runner.in_generation(_UNREVIEWED)


def review(workspace: Workspace, spec: BuildSpec, seen: Mapping[HashedFile, Observation]) -> None:
    """Hold fresh runs against the cached ones, and then cache them in the generation that fits."""
    if spec.image or not seen:
        return
    runner = workspace.builds.runner(spec)
    if departing := [file for file in seen if _agrees(runner, file, seen[file]) is False]:
        previous = generations_of(spec.build.id, workspace.file_cache).previous
        # A library that was broken and is mended again must not cost every sample another run.
        if previous is not None and _fits(runner.in_generation(previous), seen, departing):
            workspace.builds.trust(spec, previous)
        else:
            distrust(workspace, spec)
            files = counted(len(departing), "file")
            workspace.journal.note(Message(_DISTRUSTED, files=files))
    unreviewed = runner.in_generation(_UNREVIEWED)
    for file in seen:
        raw, key = unreviewed.raw(file), raw_key(file, spec.build)
        # A catalog can use only a run that was alone, so a part of a batch replaces none.
        if raw and not (raw.is_from_batch and runner.cache.get(key)):
            runner.cache.put(key, raw)


def distrust(workspace: Workspace, spec: BuildSpec) -> None:
    """Start a new generation, so that no run of this build so far is used again."""
    workspace.builds.trust(spec, secrets.token_hex(8))


def _fits(
    runner: SubjectRunner, seen: Mapping[HashedFile, Observation], departing: Iterable[HashedFile]
) -> bool:
    """Return whether this generation explains every departure, and no run departs from it."""
    agreement = {file: _agrees(runner, file, seen[file]) for file in seen}
    return False not in agreement.values() and all(agreement[file] for file in departing)


def _agrees(runner: SubjectRunner, file: HashedFile, seen: Observation) -> bool | None:
    """Return whether the cached run did the same, or None if there is none that can be read."""
    with suppress(CorpusError):
        if cached := runner.cached(file):
            # What comes and goes may well differ in the one run that is cached.
            return not (difference(seen, cached) if seen.unstable else difference(cached, seen))
    return None
