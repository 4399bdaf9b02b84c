"""Decides which candidates to try, and in which order. A `Judge` does all input and output.

Cheap and likely candidates come first, and the search ends at the first exact one: the user's
region, the head, the located sites, other cutters, a longer head and the tail. Only then does it
search blind, which costs runs on long candidates.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from corpus_tasks.model.methods import Method
from corpus_tasks.model.rules import SampleRules
from corpus_tasks.model.windows import Site, Topic, Window, merged
from corpus_tasks.reduce.aiming import FAULTS, TIGHT, Aim, Depth, Framing
from corpus_tasks.reduce.bisection import shrink
from corpus_tasks.reduce.gate import Grade
from corpus_tasks.reduce.keeping import left_out, sites_to_keep
from corpus_tasks.reduce.trial import Cut, Judge, Located, OutOfBudget, Refusal, Trial

Windows = tuple[Window, ...]

# These are tried in order: a few frames around each site; the same elsewhere in a long span, since
# a cut may be unlucky; a typical GOP around the site; and enough for slow detectors.
_FRAMINGS = (TIGHT, Framing(position=0.31), Framing(2.0, 0.67), Framing(6.0))
# The next three are multiples of the shortest window. A clip this short is not worth more runs.
_SHORT_ENOUGH = 4
_LONG_HEAD = 16
# A sample this short ships as it is when its findings take up most of it.
_SHORT_SAMPLE = 10
# Packets may lie a little past the length that a file claims.
_OVERRUN = 0.5
# In an open GOP, about every other join makes the decoder complain. So edges are moved by this many
# seconds, a few times for one candidate, and no more once that has failed so often in a row.
_NUDGE = 0.15
_NUDGES = 3
_MAX_FAILED_NUDGES = 8
# A cutter may refuse an empty window and do well on the next. It goes last after so many refusals.
_MAX_REFUSALS = 4


class _Finished(Exception):
    """Nothing better is worth looking for."""


@dataclass
class Search:
    """The search for one sample's clip. After `run`, `best` is the trial that won, if any did."""

    judge: Judge
    aim: Aim
    methods: list[Method]  # the one that has done best so far comes first
    seconds: float
    rules: SampleRules
    shortest: float
    can_keep_times: bool = False  # whether `Method.SPLICE_TIMED` suits the file
    faults: Located | None = None  # all that is amiss in the file, if the clip is to keep it
    chapters: Callable[[], Windows] = tuple  # gives a moment of each

    trials: list[Trial] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    too_small_to_cut: bool = False
    searched_blind: bool = False
    limit_reached: str = ""
    _track_windows: Windows = ()  # added to every candidate, to keep its sparse tracks
    _completed: Trial | None = None  # the best one, with the faults that could be added to it
    _failed_nudges: int = 0
    _refusals: Counter[Method] = field(default_factory=Counter)
    _working: set[Method] = field(default_factory=set)  # the cutters that have given a candidate

    @property
    def best(self) -> Trial | None:
        passed = [trial for trial in self.trials if trial.grade and not trial.refusal]
        return self._completed or max(passed, key=lambda trial: trial.rank, default=None)

    @property
    def closest(self) -> Trial | None:
        return min(self.trials, key=lambda trial: trial.distance, default=None)

    def run(self) -> None:
        for step in (
            self._by_bytes if Method.BYTES in self.methods else self._by_time,
            self._complete,
        ):
            try:
                step()
            except OutOfBudget as limit:
                self.limit_reached = str(limit)
            except _Finished:
                pass

    @property
    def _leader(self) -> Method:
        """The first cutter that is not known to refuse this file."""
        usable = (
            each for each in self.methods if each in self._working or not self._refusals[each]
        )
        return next(usable, self.methods[0])

    def _by_time(self) -> None:
        self._users_region()
        self._head_and_sites()
        if self._leader is not Method.SPLICE:
            self._other_cutters()
        self._ends()
        if self.best and self.best.grade is Grade.RELAXED:
            return  # The user wrote that rule to avoid a long search.
        if len(moments := self.chapters()) > 1:
            self._cut(self._leader, moments)
            self._finish_if_exact()
        self._original_times()
        if not self._blind() and self._other_cutters():
            self._blind()

    def _by_bytes(self) -> None:
        head, tail = Window(0, self.shortest), Window(self.seconds - self.shortest, self.seconds)
        for windows in ((head,), (head, tail)):
            self._attempt(windows)
            self._finish_if_exact()
        self._blind()

    def _original_times(self) -> None:
        """Lead with the splice that keeps timestamps, if the second half matches only with them."""
        # The blind search starts with these very halves, so only the last run is an extra one.
        end = self.seconds + _OVERRUN
        first, second = (Window(0, end / 2),), (Window(end / 2, end),)
        if not self.can_keep_times or self._is_exact(first) or self._is_exact(second):
            return
        if self._cut(Method.SPLICE_TIMED, second, any_size=True).grade is Grade.EXACT:
            self.methods.insert(0, Method.SPLICE_TIMED)

    def _complete(self) -> None:
        """Add to the best clip each fault and track that it lacks, as far as the gate allows."""
        if not (self.faults and (best := self.best)):
            return
        missing = sites_to_keep(self.faults, best.kept)
        for sites in (missing, *([site] for site in missing if len(missing) > 1)):
            if not sites or not left_out(self.faults, best.kept):
                return
            windows = self._with_sites(best.recipe.windows, sites)
            trial = self._nudged(self._cut(best.recipe.method, windows), any_size=False)
            if trial.grade >= best.grade and not trial.refusal:
                self._completed = best = trial
                if sites is missing:
                    return

    def _first_try(self, windows: Windows) -> None:
        """Try the first candidate with the file's faults in it, which mostly saves a run."""
        if self.faults and not self.trials and (sites := sites_to_keep(self.faults, windows)):
            self._attempt(self._with_sites(windows, sites))
            self._finish_if_exact()

    def _with_sites(self, windows: Windows, sites: Sequence[Site]) -> Windows:
        keyframes = self.faults.keyframes if self.faults else ()
        return self.aim.extended(windows, self.sites, self.aim.windows(sites), keyframes)

    def _is_exact(self, windows: Windows) -> bool:
        return self._attempt(windows, any_size=True).grade is Grade.EXACT

    def _users_region(self) -> None:
        if not (windows := self.rules.windows):
            return
        tried = [self._attempt(windows)]
        if not tried[0].grade and self._leader is not Method.SPLICE:
            tried += [self._cut(method, windows) for method in self.methods]
        if not self.best and self.can_keep_times and tried[0].verdict:
            tried.append(self._cut(Method.SPLICE_TIMED, windows))
        if self.best:
            self._finish_if_exact()
            if self.best.grade is Grade.RELAXED:
                raise _Finished
        else:
            why = min(tried, key=lambda trial: trial.distance).why
            self.notes.append(f"its region fails the gate ({why}), so the search went on.")

    def _head_and_sites(self) -> None:
        aim = self.aim
        # Trying the head costs a short run; finding the sites may cost a whole decode.
        if not (aim.topics and (self.faults or self.judge.scans_cheaply)):
            self._head()
        if aim.topics:
            self._located(aim, self.judge.timeline_for(aim))
            self._head()
        if aim.topics and not self.sites:
            # A fault that is nowhere in the file is one that the subject makes as it goes along.
            self._attempt((Window(0, self.shortest * _SHORT_ENOUGH),))
            self._finish_if_exact()
        # The subject's words gave no clue, or a wrong one: try every fault in the file.
        for depth in (Depth.PACKETS, Depth.COMBING):
            topics = {topic for topic in FAULTS if Depth.to_find(topic) <= depth}
            guess = Aim(aim.topics | topics, aim.shapes)
            self._located(guess, self.judge.timeline(guess.depth), guessing=True)

    def _head(self) -> None:
        self._first_try((Window(0, self.shortest),))
        if self._attempt((Window(0, self.shortest),)).refusal is Refusal.TOO_BIG and not self.best:
            self._ship_verbatim()
        self._finish_if_exact()

    def _located(self, aim: Aim, timeline: Located, *, guessing: bool = False) -> None:
        self.seconds = timeline.seconds or self.seconds
        if not (sites := aim.choose(timeline.sites)) or sites == self.sites:
            return
        self.sites = sites
        for framing in _FRAMINGS[::2] if guessing else _FRAMINGS:
            windows = aim.windows(sites, framing, timeline.keyframes)
            self._first_try(windows)
            trial = self._attempt(windows)
            if trial.refusal is Refusal.TOO_BIG:
                if not (guessing or self.best) and self.seconds <= self.shortest * _SHORT_SAMPLE:
                    self._ship_verbatim()
                return
            if trial.grade is Grade.EXACT:
                if guessing and len(windows) > 1:
                    self._shrink(windows, Grade.EXACT)
                raise _Finished

    def _ends(self) -> None:
        short, long = self.shortest * _SHORT_ENOUGH, self.shortest * _LONG_HEAD
        tail = Window(max(self.seconds - short, 0), self.seconds + _OVERRUN)
        for window in (Window(0, short), tail, Window(0, long)):
            if self._attempt((window,)).grade is Grade.EXACT:
                if window.seconds == long:
                    self._shrink((window,), Grade.EXACT)
                raise _Finished

    def _other_cutters(self) -> bool:
        """Try the other cutters where the search came closest. Return whether one now does best."""
        if not (before := self.closest):
            return False
        windows = before.recipe.windows
        if sum(window.seconds for window in windows) > self.seconds / 2:
            windows = self.aim.windows(self.sites) or (Window(0, self.shortest),)
        first = self._leader
        distance = self._cut(first, windows).distance
        for method in [other for other in self.methods if other is not first]:
            trial = self._cut(method, windows)
            self._finish_if_exact()
            if trial.distance < distance:
                distance = trial.distance
                self.methods.sort(key=lambda other: other is not method)
        return self._leader is not first

    def _blind(self) -> bool:
        """Search by bisection. Return False if this cutter fails the gate however much it keeps."""
        self.searched_blind = True
        whole = (Window(0, self.seconds + _OVERRUN),)
        reachable = Grade.EXACT

        def whole_is_exact() -> bool:
            nonlocal reachable
            reachable = self._cut(self._leader, whole, any_size=True).grade
            return reachable is Grade.EXACT

        shrink(whole, self._is_exact, shortest=self.shortest, confirm_start=whole_is_exact)
        if not self.best and reachable:
            self._shrink(whole, min(reachable, Grade.COVERING))
        elif self.best and self.best.grade < Grade.EXACT:
            self._shrink(self.best.recipe.windows, self.best.grade)
        return reachable is not Grade.FAILED

    def _shrink(self, windows: Sequence[Window], grade: Grade) -> None:
        shrink(
            windows,
            lambda fewer: self._attempt(fewer, any_size=True).grade >= grade,
            shortest=self.shortest,
        )

    def _attempt(self, windows: Windows, *, any_size: bool = False) -> Trial:
        """Judge these windows, cut by the best cutter that can, or else by the `accept` rule's."""
        for method in list(self.methods):
            trial = self._cut(method, windows, any_size=any_size)
            if trial.refusal is Refusal.WRONG_CONTENTS and self._add_track_windows():
                trial = self._cut(method, windows, any_size=any_size)
            trial = self._nudged(trial, any_size)
            if trial.verdict or trial.refusal in (Refusal.TOO_BIG, Refusal.UNANSWERED):
                self._working.add(method)
                break
            self._refusals[method] += 1
            if self._refusals[method] == _MAX_REFUSALS and method not in self._working:
                self.methods.sort(key=lambda other: other is method)
        named = self.rules.accept and self.rules.accept.method
        if named and not trial.grade:
            relaxed = self._cut(named.at_head, windows, any_size=any_size)
            return relaxed if relaxed.grade else trial
        return trial

    def _nudged(self, trial: Trial, any_size: bool) -> Trial:
        """Return a passing trial with wider windows if the cuts only added errors, else `trial`."""
        nudged = trial
        for _ in range(_NUDGES):
            if not nudged.is_spoilt_by_its_cuts or self._failed_nudges >= _MAX_FAILED_NUDGES:
                break
            wider = (Window(max(start - _NUDGE, 0), end + _NUDGE) for start, end in nudged.kept)
            nudged = self._cut(trial.recipe.method, merged(wider), any_size=any_size)
            self._failed_nudges = 0 if nudged.grade else self._failed_nudges + 1
        return nudged if nudged.grade else trial

    def _add_track_windows(self) -> bool:
        """Add each track's start to all later candidates, and return whether that is new.

        Some muxers drop a track that has no packet in the windows.
        """
        if self._track_windows:
            return False
        starts = Aim(frozenset({Topic.TRACK_START}))
        self._track_windows = starts.windows(
            starts.choose(self.judge.timeline(Depth.PACKETS).sites)
        )
        return bool(self._track_windows)

    def _cut(self, method: Method, windows: Windows, *, any_size: bool = False) -> Trial:
        recipe = Cut(method, merged((*windows, *self._track_windows)))
        trial = self.judge.trial(recipe, any_size=any_size)
        if trial not in self.trials:
            self.trials.append(trial)
        return trial

    def _finish_if_exact(self) -> None:
        if self.best and self.best.grade is Grade.EXACT:
            raise _Finished

    def _ship_verbatim(self) -> None:
        self.too_small_to_cut = True
        raise _Finished
