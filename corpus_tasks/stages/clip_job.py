"""Brings one sample's clip up to date by the cheapest way that is sound.

In order: a clip that was proved for this very key is cut again from its recipe; a sample that was
kept whole stays so while its findings do; the clip that is there is proved again; else a search.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path

from pydantic import RootModel

from corpus_tasks.engine.executor import InThisProcess
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CannotCut, CorpusError
from corpus_tasks.media.cutting import cut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.catalog import PASSING, ClipEntry, Entry, parse, render, render_entry
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.gate import Difference
from corpus_tasks.reduce.reduction import ExistingClip, Request, reduce_sample
from corpus_tasks.reduce.second_build import SecondBuild
from corpus_tasks.reduce.trial import Cut, TrialRecord
from corpus_tasks.stages.old_clips import STAGE, OldClips
from corpus_tasks.stages.stage import Stale
from corpus_tasks.stages.suspects import Suspects
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.workspace import Workspace

TRIALS = "trials"

Trials = RootModel[tuple[TrialRecord, ...]]


class Purpose(Enum):
    BUILD = auto()
    SHRINK = auto()  # search again, also where there is a clip that passes
    VALIDATE = auto()  # prove what is there, and change nothing


@dataclass(frozen=True, slots=True)
class ClipJob:
    workspace: Workspace
    runner: SubjectRunner
    stale: Stale
    purpose: Purpose
    sample: HashedFile
    rules_key: str
    present: HashedFile | None  # the file in reduced/
    substitute: HashedFile | None
    old_clips: OldClips
    suspects: Suspects
    second: SecondBuild | None

    def run(self, entry: Entry, previous: ClipEntry | None) -> tuple[ClipEntry, Result]:
        with scratch_folder(self.workspace.scratch.outbox) as folder:
            trusting = self.purpose is Purpose.BUILD and not self.stale.fresh
            known = self._recall(folder) or self._whole(entry, previous) if trusting else None
            made, clip = known or self._reduce(entry, previous, folder)
            return made, self._ship(made, clip)

    @property
    def _anew(self) -> bool:
        return self.stale.fresh or self.purpose is Purpose.SHRINK

    def _recall(self, folder: Path) -> tuple[ClipEntry, HashedFile] | None:
        known = self.workspace.store.recall(STAGE, self.stale.name, self.stale.key)
        if not known:
            return None
        entry = parse(ClipEntry, known.value, self.stale.name)
        for file in (self.present, self.sample, self.substitute):
            if file and file.digest == entry.clip_blake3:
                return entry, file
        source, target = self.sample.path, folder / "restored"
        try:
            cut(source, take_inventory(source), entry.method, entry.cut, target)
        except CannotCut:
            return None
        # Other versions of the tools cut other bytes, which nothing has proved.
        again = HashedFile.of(target, self.sample.name)
        return (entry, again) if again.digest == entry.clip_blake3 else None

    def _whole(
        self, entry: Entry, previous: ClipEntry | None
    ) -> tuple[ClipEntry, HashedFile] | None:
        if not (previous and previous.method is Method.KEPT_FULL and self._made_for(previous)):
            return None
        if previous.gate not in PASSING or Difference.between(previous, entry):
            return None
        if previous.unstable or self.suspects.shares:
            return None
        observed = {name: getattr(entry, name) for name in Observation.model_fields}
        return previous.model_copy(update=observed | {"build": self.runner.build.id}), self.sample

    def _reduce(
        self, entry: Entry, previous: ClipEntry | None, folder: Path
    ) -> tuple[ClipEntry, HashedFile]:
        workspace, name = self.workspace, self.stale.name
        if workspace.samples.rules.of(name).substitute and not self.substitute:
            raise CorpusError("the fixture that its `substitute` rule names could not be built.")
        present = self._offer_present(previous)
        shrinking = self.purpose is Purpose.SHRINK
        offers = [] if shrinking or not present else [present]
        if self.substitute and self.substitute.digest not in (each.file.digest for each in offers):
            fixture = replace(self.substitute, name=self.sample.name)
            offers.insert(0, ExistingClip(fixture, Cut(Method.SUBSTITUTE)))
        tell = partial(workspace.journal.tried, name)
        request = Request(
            self.sample,
            entry,
            workspace.samples.rules.of(name),
            workspace.settings.reduce,
            self.rules_key,
            outbox=folder / "clip",
            offers=tuple(offers),
            to_beat=present if shrinking else None,
            fresh=self.stale.fresh,
            suspects=self.suspects.for_sample(previous),
            second=self.second,
            tell=tell if isinstance(workspace.executor, InThisProcess) else None,
        )
        reduction = workspace.executor.call(reduce_sample, self.runner, request)
        self.suspects.add(reduction.entry, reduction.suspects)
        if reduction.timeout:
            workspace.journal.problem(name, f"{reduction.timeout} Another clip was proved.")
        made = reduction.entry
        if previous and not self._anew and self._only_confirms(made, previous):
            history = {
                "subject_runs": previous.subject_runs,
                "notes": previous.notes,
                "reason": made.reason or previous.reason,
            }
            return made.model_copy(update=history), reduction.clip
        if not workspace.dry:
            trials = Result(self.stale.key, render(Trials(reduction.trials)))
            workspace.store.commit(TRIALS, name, trials)
        return made, reduction.clip

    def _offer_present(self, previous: ClipEntry | None) -> ExistingClip | None:
        """Return the file in reduced/, unless it comes from a search that no longer applies."""
        if not (file := self.present):
            return None
        validating = self.purpose is Purpose.VALIDATE
        if previous and previous.clip_blake3 == file.digest:
            still_ours = self._made_for(previous) and not self.stale.fresh
            keep = still_ours or validating or previous.method is Method.EXISTING
            if not keep or (previous.method is Method.KEPT_FULL and not validating):
                return None
            proved = previous.build == self.runner.build.id and previous.gate in PASSING
            recipe = Cut(previous.method, previous.cut)
            replayed = proved and still_ours and not validating
            is_sound = previous.gate in ("exact", "covering") and not previous.flaky
            earlier = (
                previous if is_sound and still_ours and not (validating or self._anew) else None
            )
            return ExistingClip(
                file, recipe, previous.windows, previous.sites, replayed, previous.left_out, earlier
            )
        # A plain copy of the sample would pass, and save nothing.
        if file.digest == self.sample.digest or self.workspace.writer.is_ours(file.path):
            return None
        return ExistingClip(file, Cut(Method.EXISTING))

    def _made_for(self, previous: ClipEntry) -> bool:
        """Return whether the clip was made for this sample and these rules, by any build."""
        return (previous.source_blake3, previous.rules_key) == (self.sample.digest, self.rules_key)

    def _only_confirms(self, made: ClipEntry, previous: ClipEntry) -> bool:
        same = ("clip_blake3", "build", "gate", "method", "flaky")
        return self._made_for(previous) and all(
            getattr(made, name) == getattr(previous, name) for name in same
        )

    def _ship(self, entry: ClipEntry, clip: HashedFile) -> Result:
        workspace, name = self.workspace, self.stale.name
        result = Result(self.stale.key, render_entry(entry), entry.clip_blake3)
        if workspace.dry:
            return result
        # The recipe is saved first: after a crash it restores the clip with no further run.
        workspace.store.commit(STAGE, name, result, current=False)
        target = workspace.layout.reduced / name
        workspace.writer.install(target, clip, self.old_clips.retire)
        if entry.method is not Method.EXISTING:
            workspace.writer.adopt(target, entry.clip_blake3)
        return result
