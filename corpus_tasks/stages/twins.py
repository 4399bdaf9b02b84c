"""Keeps twins/ up to date: one job for each sample whose twin is stale."""

from collections.abc import Collection
from functools import cached_property, partial

from corpus_tasks.engine.executor import InThisProcess
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.store import Result
from corpus_tasks.media.tools import require_tools
from corpus_tasks.messages import counted
from corpus_tasks.model.catalog import render
from corpus_tasks.model.methods import Method
from corpus_tasks.model.twin_names import RECIPE_SUFFIX
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.stage import Stage, Stale, Work
from corpus_tasks.stages.twin_job import PresentTwin, TwinJob
from corpus_tasks.stages.twin_records import REASONS, STAGE, TwinRecord
from corpus_tasks.stages.twin_writer import TwinWriter
from corpus_tasks.twins.request import NoTwin, TwinRequest

# The bytes of such a clip are not known to be the sample's, or are all of them.
_NOT_CUT = (Method.EXISTING, Method.SUBSTITUTE, Method.KEPT_FULL)


class Twins(Stage):
    """The twin of each sample that has an entry, or the reason why it has none."""

    name = STAGE
    verb = "twin"
    reasons = REASONS

    def __init__(self, clips: Clips) -> None:
        super().__init__(clips.workspace)
        self.clips, self.records = clips, clips.twins
        self.results = self.records.results
        self._writer = TwinWriter(self.workspace)

    def keys(self) -> dict[str, str]:
        return {name: self.records.key(name) for name in self.clips.catalog.current()}

    def damage(self, name: str, last: Result) -> Stale | None:
        return Stale(name, last.key, why) if (why := self.records.damage(last)) else None

    def work(self, stale: Stale) -> Work:
        workspace, clips, name = self.workspace, self.clips, stale.name
        request = partial(
            TwinRequest,
            sample := workspace.samples.file(name),
            clips.catalog.entry(name),
            settings=workspace.settings.reduce,
            rules=workspace.samples.rules.of(name),
            private_name=name,
            clip=self._exact_clip(name),
            known=None if stale.fresh else self._known_recipe(stale),
            fresh=stale.fresh,
            suspects=clips.suspects.for_sample(clips.previous(name)),
        )
        runner = workspace.builds.runner(workspace.builds.reference)
        last = "" if stale.fresh else self.records.last_twin(name)
        job = TwinJob(workspace.executor, runner, self._present, last)
        return Work(partial(self._find, stale, job, request), sample.size)

    def update(self, only: Collection[str] = ()) -> None:
        """Bring the clips of these samples, or of all, up to date, and then their twins."""
        workspace, clips = self.workspace, self.clips
        clips.update(only)
        if not clips.catalog.has_samples() or clips.catalog.is_refused or workspace.dry:
            return
        stale = [each for each in self.stale(only or None) if not self._recall(each)]
        workspace.scratch.require_separate()
        self._writer.prepare_for_git()
        if stale:
            require_tools("ffmpeg", "ffprobe", "mkvmerge")
            self.run(stale)
        if not only:
            workspace.store.retire(STAGE, self.results.keys() - {*workspace.samples.all_names})
        self._read_anew()
        in_use = {result.output for result in self.results.values()}
        unused = (twin for twin in self.records.folder.files.values() if twin.digest not in in_use)
        if removed := self._writer.remove(unused):
            workspace.journal.note(
                f"Removed, as no sample here matches them any more: {', '.join(removed)}"
            )
            self._read_anew()
        clips.publish(clips.results)

    def clean(self, only: Collection[str] = ()) -> list[str]:
        """Remove the twins of these samples, or all, where that loses nothing, and name them."""
        workspace, present = self.workspace, self.records.folder.files
        names = {*map(self.records.last_twin, only)} if only else present
        twins = [twin for name, twin in present.items() if name in names]
        pinned = self._writer.pinned()
        if staying := [twin for twin in twins if twin.digest in pinned]:
            workspace.journal.note(f"Kept {counted(len(staying), 'twin')} that a baseline pins.")
        removed = self._writer.remove(twins)
        if removed and not workspace.dry and workspace.writer.is_ours(workspace.reduced_catalog):
            self._read_anew()
            self.clips.publish(self.clips.results)
        return removed

    def _read_anew(self) -> None:
        self.records.read_anew()
        self.results = self.records.results

    def _recall(self, stale: Stale) -> bool:
        """Take over a result with the right key, of an earlier run or a renamed sample."""
        known = self.records.with_key(stale.key) or self._earlier(stale)
        if stale.fresh or not known or self.records.damage(known):
            return False
        self.commit(stale.name, known)
        return True

    def _earlier(self, stale: Stale) -> Result | None:
        return self.workspace.store.recall(STAGE, stale.name, stale.key)

    def _known_recipe(self, stale: Stale) -> bytes | None:
        last = self._earlier(stale) or self.results.get(stale.name)
        return (TwinRecord.of(last).recipe.encode() if last else None) or None

    def _exact_clip(self, name: str) -> HashedFile | None:
        workspace, entry = self.workspace, self.clips.previous(name)
        if not entry or entry.gate != "exact" or entry.method in _NOT_CUT:
            return None
        reduced = workspace.layout.reduced
        found = (workspace.samples.digests.of[name], workspace.file_cache.digest(reduced / name))
        if found != (entry.source_blake3, entry.clip_blake3):
            return None
        return workspace.samples.file_in(reduced, name, entry.clip_blake3)

    @cached_property
    def _present(self) -> dict[str, PresentTwin]:
        """The twins in twins/, each with its recipe as stored, since the file may be edited."""
        records = map(TwinRecord.of, self.results.values())
        stored = {record.twin: record.recipe.encode() for record in records}
        read, folder = self.workspace.file_cache.read, self.workspace.layout.twins
        return {
            name: PresentTwin(
                file, stored.get(name) or read(folder / (name + RECIPE_SUFFIX)) or b""
            )
            for name, file in self.records.folder.files.items()
        }

    def _find(self, stale: Stale, job: TwinJob, request: partial[TwinRequest]) -> Result:
        workspace, name = self.workspace, stale.name
        is_here = isinstance(job.executor, InThisProcess)
        tell = partial(workspace.journal.tried, name) if is_here else None
        with scratch_folder(workspace.scratch.outbox) as folder:
            asked = request(folder / "twin", tell=tell)
            found = job.run(asked)
            record = partial(TwinRecord, source_blake3=asked.sample.digest, runs=found.runs)
            if isinstance(found, NoTwin):
                return Result(stale.key, render(record(reason=found.reason)))
            self._writer.add(found.file, found.recipe)
        made = record(
            twin=found.file.name, recipe=found.recipe.decode(), grade=found.grade.name.lower()
        )
        return Result(stale.key, render(made), found.file.digest)
