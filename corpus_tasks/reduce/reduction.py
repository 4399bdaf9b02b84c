"""Reduces one sample from start to end. It changes no collection, and may run on any machine."""

import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError, TimedOut
from corpus_tasks.media.chapters import chapter_moments
from corpus_tasks.media.cutting import methods_for
from corpus_tasks.media.timed_splicing import TIMED_SPLICERS
from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.comparison import Finding
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import SampleRules
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.model.stability import combined, unstable_names
from corpus_tasks.model.windows import Site, Window
from corpus_tasks.reduce.advice import why_whole
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.entries import clip_entry, notes_on_rule
from corpus_tasks.reduce.gate import Difference, Grade, gate
from corpus_tasks.reduce.keeping import left_out
from corpus_tasks.reduce.locating import faults_of
from corpus_tasks.reduce.prover import MUCH_SMALLER, Prover
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.reduce.search import Search
from corpus_tasks.reduce.second_build import SecondBuild
from corpus_tasks.reduce.trial import Cut, Located, Trial, TrialRecord
from corpus_tasks.subjects.runner import SubjectRunner

# A file that no cutter understands counts as a clip of itself up to this size.
_SMALL_BYTES = 1 << 20
# A larger one is cut by bytes, in pieces no smaller than this.
_FEWEST_BYTES = 4096
# Each finding that turns out to come and go starts the reduction anew, but only so often.
_MOST_STARTS = 3
_OUT_OF_TIME = (
    "flaky: max_minutes was reached before it was known which findings come and go on this sample"
)


@dataclass(frozen=True, slots=True)
class ExistingClip:
    """A finished file to try before any search: the existing clip, or a fixture."""

    file: HashedFile
    recipe: Cut
    kept: tuple[Window, ...] = ()
    sites: tuple[Site, ...] = ()
    replayed: bool = False  # whether this build has already run it twice
    left_out: tuple[str, ...] = ()
    earlier: Observation | None = None  # what another build did to it, twice, when it was proved

    def is_proved(self, trial: Trial) -> bool:
        """Return whether this run is enough, as it only repeats what an earlier proof saw."""
        earlier, seen = self.earlier, trial.observation
        return self.replayed or bool(earlier and seen and not Difference.between(earlier, seen))


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that is needed to reduce one sample."""

    sample: HashedFile
    entry: Entry
    rules: SampleRules
    settings: ReduceSettings
    rules_key: str
    outbox: Path  # where to leave a clip that was cut
    offers: tuple[ExistingClip, ...] = ()
    to_beat: ExistingClip | None = None  # ships if the search finds nothing better
    fresh: bool = False
    suspects: Mapping[str, float] = field(default_factory=dict)  # see `Runs`
    tell: Callable[[str], None] | None = None  # see `Prover`
    second: SecondBuild | None = None
    keeps_faults: bool = True  # also those that the subject overlooks


@dataclass(frozen=True, slots=True)
class Reduction:
    """The outcome of reducing one sample: its clip, the clip's entry, and what was tried."""

    entry: ClipEntry
    clip: HashedFile  # the file in the outbox, an offer's file, or the sample itself
    trials: tuple[TrialRecord, ...]
    timeout: str  # describes the first timeout on a candidate, if there was one
    suspects: Mapping[str, float]


class _Flaky(Exception):
    """Two runs of the subject on one file differed."""

    def __init__(self, file: HashedFile, difference: Difference) -> None:
        self.file, self.difference = file, difference


def reduce_sample(runner: SubjectRunner, request: Request) -> Reduction:
    sample, settings = request.sample, request.settings
    deadline = time.monotonic() + settings.max_minutes * 60
    runs = Runs(runner, sample, request.entry, request.fresh, deadline, {**request.suspects})
    with scratch_folder(runner.scratch) as folder:
        prover = Prover(runs, request.rules.accept, settings, folder, request.tell, request.second)
        reduction = _Reducer(request, prover).run()
    sample.require_unchanged()
    return reduction


@dataclass
class _Reducer:
    request: Request
    prover: Prover
    trials: list[Trial] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sites: tuple[Site, ...] = ()

    def run(self) -> Reduction:
        runs, words = self.prover.runs, frozenset[str]()
        for _ in range(_MOST_STARTS):
            if not runs.settle_sample():
                return self._keep_whole(_OUT_OF_TIME, flaky=map(_word_of, runs.suspects))
            try:
                for offer in self.request.offers:
                    if (trial := self._judge(offer)).grade:
                        return self._ship_offer(offer, trial)
                return self._search()
            except _Flaky as flaky:
                words, self.notes = flaky.difference.words(), []
                if not runs.measure(flaky.file):
                    break
                self.prover.start_over()
        reason = f"flaky: two runs on one file differed in {'; '.join(sorted(words))}"
        return self._keep_whole(reason, flaky=words)

    def _judge(self, offer: ExistingClip) -> Trial:
        trial = self.prover.judge_file(offer.file, offer.recipe, offer.kept)
        if not offer.is_proved(trial):  # Else the scan of a film is not due.
            trial = self.prover.unless_damaged(trial, offer.file)
        self.trials.append(trial)
        if not trial.grade:
            what = "substitute" if offer.recipe.method is Method.SUBSTITUTE else "earlier clip"
            self.notes.append(f"its {what} fails the gate ({trial.why}), so the search went on.")
        return trial

    def _search(self) -> Reduction:
        request, prover, inventory = self.request, self.prover, self.prover.inventory
        methods = methods_for(
            inventory, decode_errors=bool(request.entry.error_shapes), name=request.sample.name
        )
        faults, shortest = None, request.settings.min_seconds
        if methods:
            # A header's length may be that of one endless subtitle.
            if request.keeps_faults and not 0 < inventory.seconds * MUCH_SMALLER < shortest:
                faults = faults_of(prover.runner, request.sample)
            seconds = (faults or prover.timeline(Depth.PACKETS)).seconds or inventory.seconds
        elif request.sample.size > _SMALL_BYTES:
            methods, seconds, shortest = (Method.BYTES,), request.sample.size, _FEWEST_BYTES
        else:
            return self._ship_verbatim()
        accept = request.rules.accept
        if 0 < seconds * MUCH_SMALLER < shortest or (accept and accept.method is Method.VERBATIM):
            return self._ship_verbatim()
        earlier = request.to_beat and self._judge(replace(request.to_beat, replayed=False))
        seen = [prover.runs.expected, *([request.second.on_sample] if request.second else [])]
        aim = Aim.of(combined(seen))
        search = Search(
            prover,
            aim,
            [*methods],
            seconds,
            request.rules,
            shortest,
            can_keep_times=inventory.container in TIMED_SPLICERS,
            faults=faults,
            chapters=partial(chapter_moments, request.sample.path),
        )
        search.run()
        self.trials += search.trials
        self.notes += search.notes
        self.sites = tuple(search.sites or aim.choose(faults.sites if faults else ()))
        best = search.best
        # A candidate that timed out may have been exact, so only an exact clip is accepted.
        if self._first_timeout and not (best and best.grade is Grade.EXACT):
            raise TimedOut(self._first_timeout)
        if request.to_beat and earlier and _beats(earlier, best, faults):
            return self._ship_offer(request.to_beat, earlier)
        if best:
            return self._ship_cut(best, search)
        if search.too_small_to_cut:
            return self._ship_verbatim()
        return self._give_up(search)

    def _ship_cut(self, best: Trial, search: Search) -> Reduction:
        file = self.prover.file_of(best)
        self._replay(file)
        # Of many candidates, one may pass twice by luck if the subject is flaky.
        if search.searched_blind and self.prover.runs.count < self.request.settings.max_runs:
            self._replay(file)
        if search.limit_reached:
            self.notes.append(f"{search.limit_reached}, so a smaller clip may exist.")
        shutil.move(file.path, self.request.outbox)
        lacking = left_out(search.faults, best.kept) if search.faults else []
        return self._result(best, self.prover.hashed_file(self.request.outbox), left_out=lacking)

    def _ship_offer(self, offer: ExistingClip, trial: Trial) -> Reduction:
        if not offer.is_proved(trial) or self.prover.runs.suspects:
            self._replay(offer.file)
        self.sites = offer.sites
        return self._result(trial, offer.file, left_out=offer.left_out)

    def _ship_verbatim(self) -> Reduction:
        self._replay(self.request.sample)
        return self._result(self._whole(Method.VERBATIM), self.request.sample)

    def _give_up(self, search: Search) -> Reduction:
        # The cutters are not at fault if the sample itself departs from its catalog entry.
        if not search.limit_reached:
            self._replay(self.request.sample)
        return self._keep_whole(why_whole(search, self.request.sample.size))

    def _keep_whole(self, reason: str, flaky: Iterable[str] = ()) -> Reduction:
        whole = self._whole(Method.KEPT_FULL)
        return self._result(whole, self.request.sample, flaky, reason=reason)

    def _whole(self, method: Method) -> Trial:
        sample = self.request.sample
        return Trial(Cut(method), (Window(0, self._seconds),), sample.size, sample.digest)

    def _replay(self, file: HashedFile) -> None:
        """Run the subject on the file again, and raise if it does anything new."""
        runs = self.prover.runs
        if not (difference := runs.replay(file)):
            # The entry must say whether the suspects come and go on this very clip.
            if runs.suspects and file.digest != self.request.sample.digest and runs.measure(file):
                raise _Flaky(file, difference)
            return
        if file.digest == self.request.sample.digest and self.request.entry.imported:
            raise CorpusError(
                f"its imported entry is not what the build does to it ({difference}). Check that "
                "`settings` in corpus.toml are the run's, or use `doit forget catalog:full`."
            )
        raise _Flaky(file, difference)

    def _result(
        self, trial: Trial, clip: HashedFile, flaky: Iterable[str] = (), **more: object
    ) -> Reduction:
        request, accept, runs = self.request, self.request.rules.accept, self.prover.runs
        # The grade is the one that the two catalog entries give, since `check` works it out again.
        seen = runs.recorded(clip)
        verdict = gate(request.entry, seen, accept, trial.recipe.method)
        trial = replace(trial, observation=seen, verdict=verdict)
        notes = [] if clip.digest == request.sample.digest else notes_on_rule(trial, accept)
        if seen.unstable:
            shown = (f"{name} in {times} of {seen.runs} runs" for name, times in seen.unstable)
            notes.append(f"the subject is flaky on it: {'; '.join(shown)}.")
        entry = clip_entry(
            request.entry,
            trial,
            accept,
            build=self.prover.runner.build.id,
            subject_runs=runs.count,
            rules_key=request.rules_key,
            source_seconds=self._seconds,
            sites=self.sites,
            notes=self.notes + notes,
            flaky={*flaky, *map(_word_of, unstable_names(seen))},
            **more,
        )
        trials = tuple(map(TrialRecord.of, self.trials))
        return Reduction(entry, clip, trials, self._first_timeout, runs.suspects)

    @property
    def _first_timeout(self) -> str:
        return next((f"on a candidate, the subject {why}" for why in self.prover.timeouts), "")

    @property
    def _seconds(self) -> float:
        return round(self.prover.inventory.seconds, 3)


def _beats(earlier: Trial, best: Trial | None, faults: Located | None) -> bool:
    """Return whether a clip that is there is better than the search's, and keeps as many faults."""
    if not (earlier.grade and best):
        return bool(earlier.grade)
    if faults and earlier.kept and earlier.grade == best.grade:
        lacking = [len(left_out(faults, trial.kept)) for trial in (earlier, best)]
        if lacking[0] > lacking[1]:
            return False
    return earlier.rank > best.rank


def _word_of(finding: str) -> str:
    return Finding.parse(finding).word
