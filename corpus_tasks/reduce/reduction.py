"""Reduces one sample from start to end. It changes no collection, and may run on any machine."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError, TimedOut
from corpus_tasks.media.cutting import methods_for
from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.methods import Method
from corpus_tasks.model.rules import SampleRules
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.model.windows import Site, Window
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.entries import clip_entry, notes_on_rule
from corpus_tasks.reduce.gate import Difference, Grade, gate
from corpus_tasks.reduce.prover import MUCH_SMALLER, Prover
from corpus_tasks.reduce.search import Search
from corpus_tasks.reduce.trial import Cut, Trial, TrialRecord
from corpus_tasks.subjects.runner import SubjectRunner

# A file that no cutter understands counts as a clip of itself up to this size.
_SMALL_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Offer:
    """A finished file to try before any search: the existing clip, or a fixture."""

    file: HashedFile
    recipe: Cut
    kept: tuple[Window, ...] = ()
    sites: tuple[Site, ...] = ()
    replayed: bool = False  # whether this build has already run it twice


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that is needed to reduce one sample."""

    sample: HashedFile
    entry: Entry
    rules: SampleRules
    settings: ReduceSettings
    rules_key: str
    outbox: Path  # where to leave a clip that was cut
    offers: tuple[Offer, ...] = ()
    to_beat: Offer | None = None  # ships if the search finds nothing better
    fresh: bool = False


@dataclass(frozen=True, slots=True)
class Reduction:
    """The outcome of reducing one sample: its clip, the clip's entry, and what was tried."""

    entry: ClipEntry
    clip: HashedFile  # the file in the outbox, an offer's file, or the sample itself
    trials: tuple[TrialRecord, ...]
    accident: str  # describes the first timeout on a candidate, if there was one


class _Flaky(Exception):
    """Two runs of the subject on one file differed."""

    def __init__(self, difference: Difference) -> None:
        self.difference = difference


def reduce_sample(runner: SubjectRunner, request: Request) -> Reduction:
    with scratch_folder(runner.scratch) as folder:
        sample, accept = request.sample, request.rules.accept
        prover = Prover(
            runner, sample, request.entry, accept, request.settings, folder, request.fresh
        )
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
        try:
            for offer in self.request.offers:
                if (trial := self._judge(offer)).grade:
                    return self._ship_offer(offer, trial)
            return self._search()
        except _Flaky as flaky:
            words = flaky.difference.words()
            reason = f"flaky: two runs on one file differed in {'; '.join(sorted(words))}"
            return self._keep_whole(reason, flaky=words)

    def _judge(self, offer: Offer) -> Trial:
        trial = self.prover.judge_file(offer.file, offer.recipe, offer.kept)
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
        if not methods:
            if request.sample.size <= _SMALL_BYTES:
                return self._ship_verbatim()
            return self._keep_whole("ffprobe finds no packets in it, so it cannot be cut")
        seconds = inventory.seconds or prover.timeline(Depth.PACKETS).seconds
        shortest = request.settings.min_seconds
        accept = request.rules.accept
        if 0 < seconds * MUCH_SMALLER < shortest or (accept and accept.method is Method.VERBATIM):
            return self._ship_verbatim()
        earlier = request.to_beat and self._judge(request.to_beat)
        search = Search(prover, Aim.of(request.entry), [*methods], seconds, request.rules, shortest)
        search.run()
        self.trials += search.trials
        self.notes += search.notes
        self.sites = tuple(search.sites)
        best = search.best
        # A candidate that timed out may have been exact, so only an exact clip is accepted.
        if self._first_timeout and not (best and best.grade is Grade.EXACT):
            raise TimedOut(self._first_timeout)
        if request.to_beat and earlier and earlier.grade and (not best or earlier.rank > best.rank):
            return self._ship_offer(request.to_beat, earlier)
        if best:
            return self._ship_cut(best, search)
        if search.too_small_to_cut:
            return self._ship_verbatim()
        return self._give_up(search)

    def _ship_cut(self, best: Trial, search: Search) -> Reduction:
        file = self.prover.file_of(best)
        self._replay(file, best)
        # Of many candidates, one may pass twice by luck if the subject is flaky.
        if search.searched_blind and self.prover.runs < self.request.settings.max_runs:
            self._replay(file, best)
        if search.limit_reached:
            self.notes.append(f"{search.limit_reached}, so a smaller clip may exist.")
        shutil.move(file.path, self.request.outbox)
        return self._result(best, self.prover.hashed_file(self.request.outbox))

    def _ship_offer(self, offer: Offer, trial: Trial) -> Reduction:
        if not offer.replayed:
            self._replay(offer.file, trial)
        self.sites = offer.sites
        return self._result(trial, offer.file)

    def _ship_verbatim(self) -> Reduction:
        whole = self._whole(Method.VERBATIM)
        self._replay(self.request.sample, whole)
        return self._result(whole, self.request.sample)

    def _give_up(self, search: Search) -> Reduction:
        # The cutters are not at fault if the sample itself departs from its catalog entry.
        if not search.limit_reached:
            self._replay(self.request.sample, self._whole(Method.KEPT_FULL))
        failed = [trial for trial in search.trials if not trial.grade]
        closest = min(failed, key=lambda trial: trial.distance, default=None)
        reason = f"no smaller clip matches: {closest.why}" if closest else "nothing was tried"
        return self._keep_whole("; ".join(filter(None, (reason, search.limit_reached))))

    def _keep_whole(self, reason: str, **more: object) -> Reduction:
        whole = self._whole(Method.KEPT_FULL)
        return self._result(whole, self.request.sample, reason=reason, **more)

    def _whole(self, method: Method) -> Trial:
        sample, entry, seconds = self.request.sample, self.request.entry, self._seconds
        whole = Trial(Cut(method), (Window(0, seconds),), sample.size, sample.digest)
        return replace(whole, observation=entry, verdict=gate(entry, entry))

    def _replay(self, file: HashedFile, trial: Trial) -> None:
        """Run the subject on the file again, and raise unless it does what it did in the trial."""
        assert trial.observation, "only a judged candidate can win"
        if not (difference := self.prover.replay(file, trial.observation)):
            return
        if trial.observation is self.request.entry and self.request.entry.imported:
            raise CorpusError(
                f"its imported entry is not what the build does to it ({difference}). Check that "
                "`settings` in corpus.toml are the run's, or use `doit forget catalog:full`."
            )
        raise _Flaky(difference)

    def _result(self, trial: Trial, clip: HashedFile, **more: object) -> Reduction:
        request, accept = self.request, self.request.rules.accept
        on_rule = [] if clip.digest == request.sample.digest else notes_on_rule(trial, accept)
        entry = clip_entry(
            request.entry,
            trial,
            accept,
            build=self.prover.runner.build.id,
            subject_runs=self.prover.runs,
            rules_key=request.rules_key,
            source_seconds=self._seconds,
            sites=self.sites,
            notes=self.notes + on_rule,
            **more,
        )
        return Reduction(entry, clip, tuple(map(TrialRecord.of, self.trials)), self._first_timeout)

    @property
    def _first_timeout(self) -> str:
        return next((f"on a candidate, the subject {why}" for why in self.prover.timeouts), "")

    @property
    def _seconds(self) -> float:
        return round(self.prover.inventory.seconds, 3)
