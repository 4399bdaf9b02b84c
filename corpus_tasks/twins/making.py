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
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.candidates import Candidate, Refused, in_words
from corpus_tasks.twins.prover import TwinProver
from corpus_tasks.twins.request import NoTwin, Twin, TwinRequest
from corpus_tasks.twins.scale import steps_of
from corpus_tasks.twins.search import TwinSearch
from synthetic import AudioTrack, MediaFile, SyntheticError, VideoTrack, from_json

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
        twin = _guarded(prover, found)
        if isinstance(twin, NoTwin):
            return twin
        twin.file.copy_to(request.outbox)
    return replace(twin, file=HashedFile.of(request.outbox, twin.file.name, twin.file.timeout))


def prove_twin(
    runner: SubjectRunner, request: TwinRequest, file: HashedFile, recipe: bytes
) -> Twin | NoTwin:
    """Return a file that exists as the sample's twin, or why it is none. Nothing is searched."""
    with _prover_for(runner, request) as prover:
        return _guarded(prover, prover.judge(file, recipe))


@contextmanager
def _prover_for(runner: SubjectRunner, request: TwinRequest) -> Iterator[TwinProver]:
    deadline = time.monotonic() + request.settings.max_minutes * 60
    entry, suspects = Observation.of(request.entry), {**request.suspects}
    runs = Runs(runner, request.sample, entry, request.fresh, deadline, suspects)
    with scratch_folder(runner.scratch) as folder:
        yield TwinProver(request, runs, folder)
    request.sample.require_unchanged()


def _from_known_recipe(prover: TwinProver) -> Candidate | None:
    with suppress(SyntheticError):
        if known := prover.request.known:
            candidate = prover.try_out(from_json(known))
            return candidate if candidate.grade is Grade.EXACT else None
    return None


def _searched(prover: TwinProver) -> Candidate:
    """Return the closest candidate that passes the gate twice, or why none does."""
    runs, flaky = prover.runs, "max_minutes was reached before that was measured"
    for _ in range(_MOST_STARTS):
        if not runs.settle_sample():
            break
        search = TwinSearch(prover.candidates, steps_of(prover.facts), prover.goal.needs_damage)
        search.run()
        if isinstance(best := search.best, Refused) or not best.grade:
            return Refused("; ".join(filter(None, (best.why, search.limit_reached))))
        if not (difference := runs.replay(best.file)):
            return best
        flaky = in_words(difference)
        if not runs.measure(best.file):
            break
    return Refused(f"the subject does not do the same on every run: {flaky}")


def _guarded(prover: TwinProver, found: Candidate) -> Twin | NoTwin:
    """Return a candidate as the twin, unless it has failed, proves nothing or is not safe."""
    runs = prover.runs
    if isinstance(found, Refused) or not found.grade:
        return NoTwin(found.why, runs.count)
    if not runs.expected.result and all(
        gate(runs.expected, prover.observe(prover.built(healthy))).grade for healthy in _HEALTHY
    ):
        return NoTwin("the subject fails in the same way on healthy files", runs.count)
    if leaks := prover.leaks(found):
        return NoTwin(f"the nearest file holds the sample's own {leaks[0]!r}", runs.count)
    seen = Observation.of(prover.observe(found.file))
    return Twin(found.file, found.recipe, found.grade, seen, found.difference, runs.count)
