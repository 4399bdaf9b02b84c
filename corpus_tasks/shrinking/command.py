"""Shrinks one file against a command: first in time, and then by dropping its parts."""

import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.media.dropping.contents import Contents, contents_of
from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import NO_RULES
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.reduce.gate import Difference
from corpus_tasks.reduce.part_prover import PartProver
from corpus_tasks.reduce.prover import MUCH_SMALLER
from corpus_tasks.reduce.reduction import Reduction, Request, reduce_sample
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.report.words import size
from corpus_tasks.shrinking import bug
from corpus_tasks.shrinking.target import deliver, work_folder_for
from corpus_tasks.shrinking.twin import write_twin
from corpus_tasks.stages.entries import entry_of, observe_entry
from corpus_tasks.subjects.command import CommandSettings
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.request import Twin

_LIMITS = ReduceSettings()
# A candidate is given up after this many times as long as the whole file took, or a minute.
_PATIENCE = 10
_LEAST_TIMEOUT = 60
_ERRORS_SHOWN = 5
_REFUSAL_LENGTH = 90


@dataclass(frozen=True, slots=True)
class Shrunk:
    """What shrinking a file against a command came to."""

    source_bytes: int
    size: int
    runs: int
    cut: ClipEntry  # of the cut in time, from which the parts were dropped
    contents: Contents
    difference: Difference  # from the source, which the gate allows
    notes: tuple[str, ...]


def shrink_for_command(
    source: Path, target: Path, settings: CommandSettings, tell: Callable[[str], None]
) -> Shrunk:
    """Write a small file to `target` on which the command does the same as on `source`.

    Every copy has the target's name, so what is proved is what the user will send.
    """
    with work_folder_for(target) as folder:
        sample = HashedFile.of(source, target.name)
        shrinker = _Shrinker(bug.runner_of(settings, folder), folder, tell)
        entry = shrinker.find_bug(sample)
        cut, clip, seen = shrinker.shrink(sample, entry)
        if clip.digest == sample.digest:
            raise CorpusError(_why_nothing_smaller(cut))
        sample.require_unchanged()
        contents, difference = contents_of(clip.path), Difference.between(entry, seen)
        deliver(clip, target)
    notes = tuple(shrinker.notes)
    return Shrunk(sample.size, clip.size, shrinker.runs, cut, contents, difference, notes)


def twin_for_command(
    source: Path, target: Path, settings: CommandSettings, tell: Callable[[str], None]
) -> Twin:
    """Write a generated file to `target` on which the command does the same as on `source`."""
    with work_folder_for(target) as folder:
        shrinker = _Shrinker(bug.runner_of(settings, folder), folder, tell)
        sample = HashedFile.of(source, target.name)
        return shrinker.make_twin(sample, shrinker.find_bug(sample), target)


@dataclass
class _Shrinker:
    runner: SubjectRunner
    folder: Path
    tell: Callable[[str], None]
    runs: int = 0
    notes: list[str] = field(default_factory=list)
    _provers: list[PartProver] = field(default_factory=list)

    def find_bug(self, sample: HashedFile) -> Entry:
        """Return what the command does on the file, or raise if that is not worth keeping."""
        self.tell(f"Running the command on a copy of the file ({size(sample.size)}).")
        runner, started = self.runner, time.monotonic()
        absent = bug.absent_paths(runner.subject.settings.command)
        entry = observe_entry(runner, sample.name, sample, fresh=True)
        timeout = max(round((time.monotonic() - started) * _PATIENCE), _LEAST_TIMEOUT)
        self.runner = runner = replace(runner, timeout=timeout)
        bug.require_bug(runner, sample, entry)
        if written := sorted(absent - bug.absent_paths([*absent])):
            bug.require_repeatable(runner, sample, entry, written)
            self.notes.append(
                f"The command itself wrote {', '.join(written)}, which is left there."
            )
        self.runs += 1 + bool(written) + bug.require_told_apart(runner, sample, entry, self.folder)
        errors = [*entry.error_shapes[:_ERRORS_SHOWN]]
        if more := len(entry.error_shapes) - len(errors):
            errors.append(f"and {more} more")
        self.tell("\n  ".join([f"The bug to keep: {', '.join(entry.state)}", *errors]))
        return entry

    def shrink(self, sample: HashedFile, entry: Entry) -> tuple[ClipEntry, HashedFile, Observation]:
        """Return the cut's entry, the smallest file, and what the command does on that."""
        reduction = self._cut(sample, entry)
        prover = self._prover_of(reduction)
        prover.drop_parts()
        if reduction.clip.digest == sample.digest and prover.best.size < sample.size * MUCH_SMALLER:
            # It was large for its attachments or tracks, so only now can a cut in time gain much.
            rest = entry_of(self.runner, sample.name, prover.best, prover.seen)
            reduction = self._cut(prover.best, rest)
            prover = self._prover_of(reduction)
        prover.drop_packets()
        prover.replay()
        self.runs += sum(each.runs.count for each in self._provers)
        self.notes += (note for each in self._provers for note in each.notes)
        if reduction.entry.flaky:
            self.notes.append("The bug does not show on every run, so it may take a few tries.")
        return reduction.entry, prover.best, prover.seen

    def make_twin(self, sample: HashedFile, entry: Entry, target: Path) -> Twin:
        reduction = self._cut(sample, entry)
        self.tell("Generating files like it.")
        twin = write_twin(self.runner, self._request(sample, entry), reduction, target)
        return replace(twin, runs=self.runs + twin.runs)

    def _request(self, file: HashedFile, entry: Entry) -> Request:
        outbox = self.folder / f"cut-{len(self._provers)}"
        return Request(
            file, entry, NO_RULES, _LIMITS, "", outbox, tell=self._tell_of_trial, keeps_faults=False
        )

    def _cut(self, file: HashedFile, entry: Entry) -> Reduction:
        self.tell("Cutting it in time.")
        reduction = reduce_sample(self.runner, self._request(file, entry))
        self.runs += reduction.entry.subject_runs
        is_whole = reduction.clip.digest == file.digest
        self._tell_of_trial("no shorter cut will do" if is_whole else size(reduction.clip.size))
        return reduction

    def _prover_of(self, reduction: Reduction) -> PartProver:
        self.tell("Dropping what the bug does not need.")
        deadline = time.monotonic() + _LIMITS.max_minutes * 60
        clip, seen = reduction.clip, Observation.of(reduction.entry)
        runs = Runs(self.runner, clip, seen, False, deadline, {**reduction.suspects})
        self._provers.append(PartProver(runs, self.folder / "parts", self._tell_of_parts))
        return self._provers[-1]

    def _tell_of_trial(self, text: str) -> None:
        self.tell(f"  {text}")

    def _tell_of_parts(self, without: str, count: int, refusal: str) -> None:
        verdict = f"no, {textwrap.shorten(refusal, _REFUSAL_LENGTH)}" if refusal else "the same bug"
        self._tell_of_trial(f"{size(count)} without {without}: {verdict}")


def _why_nothing_smaller(cut: ClipEntry) -> str:
    if cut.flaky:
        cause = f"The command does not do the same on every run: {'; '.join(cut.flaky)}. "
    else:
        cause = ""
    return (
        f"no smaller file was found that shows the same bug, so nothing was written. {cause}"
        "If only some of the lines are the bug, name them with --errors PATTERN."
    )
