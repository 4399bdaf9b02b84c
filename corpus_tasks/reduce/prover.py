"""Judges one sample's candidates: cuts each, runs the subject on it, and asks the gate."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.files import remove_tree, scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.scheduler import seconds_waited
from corpus_tasks.engine.space import reserve
from corpus_tasks.errors import CannotCut, CorpusError, TimedOut
from corpus_tasks.media.cutting import cut
from corpus_tasks.media.inventory import Inventory, take_inventory
from corpus_tasks.model.methods import Method
from corpus_tasks.model.rules import Accept
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.model.shapes import without_addresses
from corpus_tasks.model.windows import Window, merged
from corpus_tasks.reduce.aiming import Aim, Depth
from corpus_tasks.reduce.budget import require_budget
from corpus_tasks.reduce.damage import added_damage
from corpus_tasks.reduce.gate import Grade, gate
from corpus_tasks.reduce.locating import located_by_subject, timeline_of
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.reduce.second_build import SecondBuild
from corpus_tasks.reduce.trial import Cut, Located, OutOfBudget, Refusal, Trial
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.subjects.subject import NoAnswer

# A clip larger than this share of its sample saves too little to be worth its differences.
MUCH_SMALLER = 0.8
# Decoding this much takes seconds; a film takes many minutes.
_QUICK_TO_SCAN_BYTES = 256 << 20
# A subject may hang on a very short clip only. But each try costs the whole timeout.
_MAX_TIMEOUTS = 3
_QUIET_SECONDS = 20
_MOMENT_SECONDS = 0.01


@dataclass
class Prover:
    """The search's `Judge` for one sample. It keeps the best candidate's file."""

    runs: Runs
    accept: Accept | None
    settings: ReduceSettings
    folder: Path  # for the best candidate so far
    tell: Callable[[str], None] | None = None  # is told of each candidate of a long search
    second: SecondBuild | None = None

    timeouts: list[TimedOut] = field(default_factory=list)  # of candidates
    _started: float = field(default_factory=time.monotonic)
    _trials: dict[tuple[Cut, bool], Trial] = field(default_factory=dict)
    _timelines: dict[Depth, Located] = field(default_factory=dict)
    _best: Trial | None = None

    @property
    def runner(self) -> SubjectRunner:
        return self.runs.runner

    @property
    def sample(self) -> HashedFile:
        return self.runs.sample

    @cached_property
    def inventory(self) -> Inventory:
        # An entry with no track means that ffprobe has already found none.
        return take_inventory(self.sample.path) if self.runs.entry.tracks else Inventory()

    @property
    def scans_cheaply(self) -> bool:
        return located_by_subject(self.runner) or self.sample.size < _QUICK_TO_SCAN_BYTES

    def timeline(self, depth: Depth) -> Located:
        depth = Depth.COMBING if located_by_subject(self.runner) else max((depth, *self._timelines))
        if depth not in self._timelines:
            self._timelines[depth] = timeline_of(self.runner, self.sample, depth)
        return self._timelines[depth]

    def timeline_for(self, aim: Aim) -> Located:
        if located_by_subject(self.runner) or aim.depth is Depth.PACKETS:
            return self.timeline(aim.depth)
        return timeline_of(self.runner, self.sample, aim.depth, aim)

    def trial(self, recipe: Cut, *, any_size: bool = False) -> Trial:
        if (recipe, any_size) not in self._trials:
            self._require_budget()
            with scratch_folder(self.folder) as folder:
                self._trials[recipe, any_size] = self._cut_and_judge(recipe, folder, any_size)
            if self.tell and time.monotonic() - self._started - seconds_waited() > _QUIET_SECONDS:
                self.tell(str(self._trials[recipe, any_size]))
        return self._trials[recipe, any_size]

    def judge_file(self, file: HashedFile, recipe: Cut, kept: tuple[Window, ...] = ()) -> Trial:
        """Put a finished file through the gate, under its sample's name."""
        trial = Trial(recipe, kept, file.size, file.digest)
        if file.digest != self.sample.digest and (
            differences := take_inventory(file.path).differences(self.inventory)
        ):
            return replace(trial, refusal=Refusal.WRONG_CONTENTS, detail="; ".join(differences))
        seen, expected = self.runs.observe(file), self.runs.expected
        verdict = gate(expected, seen, self.accept, recipe.method)
        if verdict.grade and self.second and file.digest != self.sample.digest:
            self.runs.count += 1
            file = self.runs.with_sidecars(file)
            verdict = self.second.objection(expected, seen, file) or verdict
        return replace(trial, observation=seen, verdict=verdict)

    def unless_damaged(self, trial: Trial, file: HashedFile) -> Trial:
        """Refuse a match that the cut may have brought about, whatever the subject says of it."""
        # A fixture's damage is meant, and a rule may allow a difference that damage makes.
        if trial.grade < Grade.COVERING or trial.recipe.method in (Method.SUBSTITUTE, Method.BYTES):
            return trial
        if damage := added_damage(self.runner, file, self.sample, trial.kept):
            return replace(trial, verdict=None, refusal=Refusal.DAMAGED, detail="; ".join(damage))
        return trial

    def start_over(self) -> None:
        """Forget every verdict, since the sample has been found to do more than was known."""
        for folder in self.folder.iterdir():
            remove_tree(folder)
        self._trials, self._best = {}, None

    def file_of(self, winner: Trial) -> HashedFile:
        """Return a trial's file. Only the smallest was kept, and any other is cut again."""
        if not (path := self.folder / winner.digest / "clip").exists():
            path.parent.mkdir()
            cut(self.sample.path, self.inventory, winner.recipe.method, winner.recipe.windows, path)
        if (file := self.hashed_file(path)).digest != winner.digest:
            raise CorpusError("the same cut gave other bytes the second time. Run `doit` again.")
        return file

    def hashed_file(self, path: Path) -> HashedFile:
        return HashedFile.of(path, self.sample.name, self.sample.timeout)

    def _require_budget(self) -> None:
        if len(self.timeouts) >= _MAX_TIMEOUTS:
            raise OutOfBudget(f"{_MAX_TIMEOUTS} candidates timed out")
        require_budget(self.runs, self.settings)

    def _cut_and_judge(self, recipe: Cut, folder: Path, any_size: bool) -> Trial:
        try:
            with reserve(folder, self._estimate(recipe)):
                recipe, kept, path = self._cut(recipe, folder)
        except CannotCut as error:
            return Trial(recipe, refusal=Refusal.CANNOT_CUT, detail=self._masked(str(error)))
        size = path.stat().st_size
        too_big = size > self.sample.size * MUCH_SMALLER
        if too_big and not any_size:
            return Trial(recipe, kept, size, refusal=Refusal.TOO_BIG)
        try:
            trial = self.judge_file(file := self.hashed_file(path), recipe, kept)
        except (NoAnswer, TimedOut) as error:
            if isinstance(error, TimedOut):
                self.timeouts.append(error)
            return Trial(recipe, kept, size, refusal=Refusal.UNANSWERED, detail=str(error))
        if too_big:
            return replace(trial, refusal=trial.refusal or Refusal.TOO_BIG)
        self._keep_if_best(trial := self.unless_damaged(trial, file), path)
        return trial

    def _cut(self, recipe: Cut, folder: Path) -> tuple[Cut, tuple[Window, ...], Path]:
        """Cut a candidate, and return the cut that was used, the windows kept and the file.

        A window that comes out shorter than `min_seconds` is cut again, longer. That cannot be
        known beforehand, since a cutter adds a lead-in.
        """
        kept = cut(self.sample.path, self.inventory, recipe.method, recipe.windows, folder / "clip")
        shortest = self.settings.min_seconds
        longer = (Window(start, start + shortest) for start, end in kept if end - start < shortest)
        # A window that is long enough as asked for can only have run into the end of the file.
        asked = all(window.seconds >= shortest for window in recipe.windows)
        # A moment of each chapter is meant to be short.
        asked |= sum(window.seconds < _MOMENT_SECONDS for window in recipe.windows) > 1
        if asked or (windows := merged((*recipe.windows, *longer))) == recipe.windows:
            return recipe, kept, folder / "clip"
        (folder / "clip").unlink()
        (again := folder / "again").mkdir()
        kept = cut(self.sample.path, self.inventory, recipe.method, windows, again / "clip")
        return Cut(recipe.method, windows), kept, again / "clip"

    def _keep_if_best(self, trial: Trial, path: Path) -> None:
        best = self._best
        if trial.grade and (not best or trial.rank > best.rank):
            if best:
                remove_tree(self.folder / best.digest)
            (self.folder / trial.digest).mkdir()
            path.rename(self.folder / trial.digest / "clip")
            self._best = trial

    def _estimate(self, recipe: Cut) -> int:
        share = sum(window.seconds for window in recipe.windows) / (self.inventory.seconds or 1)
        return int(self.sample.size * min(share, 1))

    def _masked(self, message: str) -> str:
        """Return the message without paths and addresses, which a catalog must not hold."""
        message = message.replace(str(self.sample.path), "the sample")
        return re.sub(rf"{re.escape(str(self.folder))}\S*", "the clip", without_addresses(message))
