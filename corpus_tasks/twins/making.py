"""Makes or proves one sample's twin. It changes no collection, and may run on any machine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.gate import Grade, gate
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.reduce.trial import OutOfBudget
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.prover import Prover
from corpus_tasks.twins.request import NoTwin, Twin, TwinRequest
from corpus_tasks.twins.scale import steps_of
from corpus_tasks.twins.search import Search, Trial, in_words
from synthetic import AudioTrack, MediaFile, SyntheticError, VideoTrack, from_json, to_json

# Each finding that turns out to come and go starts the search anew, but only so often.
_MOST_STARTS = 3
# A subject may fail on all files of one format, and that is a finding. So there are two.
_HEALTHY = (
    MediaFile("mkv", (VideoTrack(), AudioTrack("aac"))),
    MediaFile("wav", (AudioTrack("pcm_s16le"),)),
)


def make_twin(runner: SubjectRunner, request: TwinRequest) -> Twin | NoTwin:
    """Return a twin, which is written to the request's outbox, or the reason why there is none."""
    with _prover_for(runner, request) as prover:
        found = _from_known_recipe(prover) or _searched(prover)
        if isinstance(found, str):
            return NoTwin(found, prover.runs.count)
        assert found.recipe
        twin = _guarded(prover, found, to_json(found.recipe).encode())
        if isinstance(twin, NoTwin):
            return twin
        twin.file.copy_to(request.outbox)
    return replace(twin, file=HashedFile.of(request.outbox, twin.file.name, twin.file.timeout))


def prove_twin(
    runner: SubjectRunner, request: TwinRequest, file: HashedFile, recipe: bytes
) -> Twin | NoTwin:
    """Return a file that exists as the sample's twin, or why it is none. Nothing is searched."""
    with _prover_for(runner, request) as prover:
        if not (trial := prover.judge(file)).grade:
            return NoTwin(trial.why, prover.runs.count)
        return _guarded(prover, trial, recipe)


@contextmanager
def _prover_for(runner: SubjectRunner, request: TwinRequest) -> Iterator[Prover]:
    deadline = time.monotonic() + request.settings.max_minutes * 60
    entry, suspects = Observation.of(request.entry), {**request.suspects}
    runs = Runs(runner, request.sample, entry, request.fresh, deadline, suspects)
    with scratch_folder(runner.scratch) as folder:
        yield Prover(request, runs, folder)
    request.sample.require_unchanged()


def _from_known_recipe(prover: Prover) -> Trial | None:
    with suppress(SyntheticError, OutOfBudget):
        if known := prover.request.known:
            trial = prover.trial(from_json(known))
            return trial if trial.grade is Grade.EXACT else None
    return None


def _searched(prover: Prover) -> Trial | str:
    """Return the closest trial that passes the gate twice, or the reason why none does."""
    runs, flaky = prover.runs, "max_minutes was reached before that was measured"
    for _ in range(_MOST_STARTS):
        if not runs.settle_sample():
            break
        search = Search(prover.trials, steps_of(prover.facts))
        search.run()
        if not (search.best.grade and (file := search.best.file)):
            return "; ".join(filter(None, (search.best.why, search.limit_reached)))
        if not (difference := runs.replay(file)):
            return search.best
        flaky = in_words(difference)
        if not runs.measure(file):
            break
    return f"the subject does not do the same on every run: {flaky}"


def _guarded(prover: Prover, trial: Trial, recipe: bytes) -> Twin | NoTwin:
    """Return the twin of a trial that has passed, unless it proves nothing or is not safe."""
    file, verdict, runs = trial.file, trial.verdict, prover.runs
    assert file
    assert verdict
    if not runs.expected.result and all(
        gate(runs.expected, prover.observe(prover.built(healthy))).grade for healthy in _HEALTHY
    ):
        return NoTwin("the subject fails in the same way on healthy files", runs.count)
    if leaks := prover.leaks(file, recipe):
        return NoTwin(f"the nearest file holds the sample's own {leaks[0]!r}", runs.count)
    seen = Observation.of(prover.observe(file))
    return Twin(file, recipe, verdict.grade, seen, verdict.difference, runs.count)
