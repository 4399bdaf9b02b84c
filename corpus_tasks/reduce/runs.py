"""Runs the subject for one reduction, and repeats runs where findings come and go.

A steady subject runs once on each candidate. Once two runs on one file have differed, the findings
in question are *suspects*: the sample is run until it has shown them or surely will not, and a
candidate that lacks nothing but suspects gets further tries. A candidate's first run may be in a
batch with those of other samples. It is run alone if it differs, as is every further run.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.scheduler import seconds_waited
from corpus_tasks.model.comparison import Kind
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import combined, steady_codes, unstable_names
from corpus_tasks.reduce.gate import Difference
from corpus_tasks.subjects.runner import HANG, SubjectRunner

# So many runs on one file tell roughly how often a finding shows.
RUNS_TO_MEASURE = 8
_MOST_RUNS = 24
# A suspect that the sample has, but never shows, is lost for good. On a candidate that costs size.
_MISS_ON_SAMPLE = 0.001
_MISS_ON_CANDIDATE = 0.02
_MISHAPS = ("signal ", HANG)


@dataclass
class Runs:
    """Every run of one reduction, by file. The sample's first is its catalog entry."""

    runner: SubjectRunner
    sample: HashedFile
    entry: Observation
    fresh: bool
    deadline: float  # by `time.monotonic`; no run is repeated after it
    suspects: dict[str, float] = field(default_factory=dict)  # the share of runs that show each

    count: int = 0
    _of: dict[str, list[Observation]] = field(default_factory=dict)
    _measured: list[str] = field(default_factory=list)  # the hashes of files whose runs differed
    _has_missed: bool = False  # whether a candidate has differed, as further ones then may

    def __post_init__(self) -> None:
        self._of[self.sample.digest] = [self.entry]

    @property
    def expected(self) -> Observation:
        """All that the sample has shown."""
        return self.seen(self.sample)

    def seen(self, file: HashedFile) -> Observation:
        """Return all that this file has shown so far."""
        return self._with_steady_codes(combined(self._of[file.digest]))

    def with_sidecars(self, file: HashedFile) -> HashedFile:
        """Return a candidate with its sample's sidecars, which are never cut.

        A twin has a name of its own, and gets none: they are private, and it must do without them.
        """
        return replace(file, sidecars=self.sample.sidecars if file.name == self.sample.name else ())

    def observe(self, file: HashedFile) -> Observation:
        """Run the subject on a candidate, unless it has run on these bytes, and return `seen`."""
        if file.digest not in self._of:
            self._of[file.digest] = [self._run_first(self.with_sidecars(file))]
        if self.suspects:
            self._run_until_shown(file, _names_in(self.expected), _MISS_ON_CANDIDATE)
        return self.seen(file)

    def replay(self, file: HashedFile) -> Difference:
        """Run the subject alone, past the cache, and return what differs, the suspects aside."""
        earlier, new = [*self._of[file.digest]], self._run_again(file)
        alike = [run for run in earlier if findings_in(run) == findings_in(new)]
        if not alike and unstable_names(self.seen(file)) <= self.suspects.keys():
            return Difference()
        return Difference.between(self._with_steady_codes((alike or earlier)[0]), new)

    def measure(self, file: HashedFile) -> bool:
        """Run on a file until it is known how often each finding shows. Return if any is news."""
        before = {*self.suspects}, self.expected.codes
        while len(self._of[file.digest]) < RUNS_TO_MEASURE and time.monotonic() < self.deadline:
            self._run_again(file)
        self._measured.append(file.digest)
        seen = self.seen(file)
        self.suspects |= {name: times / seen.runs for name, times in seen.unstable}
        return ({*self.suspects}, self.expected.codes) != before

    def settle_sample(self) -> bool:
        """Run the sample until it has shown each suspect or surely will not, if time allows."""
        return self._run_until_shown(self.sample, self.suspects, _MISS_ON_SAMPLE)

    def recorded(self, file: HashedFile) -> Observation:
        """Return `seen`, with how often the file showed what comes and goes on the sample."""
        seen = self.seen(file)
        shown = _names_in(seen)
        of_sample = {name: seen.runs * (name in shown) for name in unstable_names(self.expected)}
        unstable = tuple(sorted((of_sample | dict(seen.unstable)).items()))
        return seen.model_copy(update={"unstable": unstable, "runs": seen.runs if unstable else 1})

    def _run_until_shown(self, file: HashedFile, wanted: Iterable[str], miss: float) -> bool:
        """Return False if the time ran out first."""
        while (lacking := {*wanted} - _names_in(self.seen(file))) and lacking <= {*self.suspects}:
            # A share that was measured in a few runs may be too high.
            share = min(0.5, *(self.suspects[name] for name in lacking))
            if len(self._of[file.digest]) >= min(math.log(miss, 1 - share), _MOST_RUNS):
                break
            if time.monotonic() >= self.deadline:
                return False
            self._run_again(file)
        return True

    def _run_first(self, file: HashedFile) -> Observation:
        """Run on a new candidate: in a batch, until one has differed from the sample."""
        # A crash or a hang would spoil the batch for the other samples' candidates.
        is_risky = self.suspects or any(at.startswith(_MISHAPS) for at in self.entry.state)
        if not (is_risky or self._has_missed):
            waited, self.count = seconds_waited(), self.count + 1
            seen = self.runner.batching().observe(file, fresh=self.fresh)
            self.deadline += seconds_waited() - waited
            self._has_missed = bool(Difference.between(self.expected, seen))
            if not (self._has_missed and self.runner.ran_in_batch(file)):
                return seen
        self.count += 1
        return self.runner.observe(file, fresh=self.fresh)

    def _run_again(self, file: HashedFile) -> Observation:
        self.count += 1
        self._of[file.digest].append(run := self.runner.replay(self.with_sidecars(file)))
        return run

    def _with_steady_codes(self, seen: Observation) -> Observation:
        for digest in self._measured:
            codes = steady_codes(seen.codes, self._of[digest])
            seen = seen.model_copy(update={"codes": tuple(sorted(codes))})
        return seen


def _names_in(seen: Observation) -> set[str]:
    return {str(finding) for finding in findings_in(seen) if finding.kind is not Kind.CLASS}
