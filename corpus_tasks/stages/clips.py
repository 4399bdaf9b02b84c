"""Keeps reduced/ up to date: one job for each sample whose clip is stale."""

from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from corpus_tasks.engine.file_cache import Digests
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import BadFile, did_you_mean
from corpus_tasks.media.tools import require_tools
from corpus_tasks.model.catalog import Catalog, ClipEntry, parse, render_entry
from corpus_tasks.model.rules import NO_RULES, SampleRules
from corpus_tasks.stages.clip_job import ClipJob, Purpose
from corpus_tasks.stages.clip_moves import move_clips, planned_moves
from corpus_tasks.stages.clip_sidecars import mirror_sidecars
from corpus_tasks.stages.entries import Entries
from corpus_tasks.stages.missed_changes import MissedChanges
from corpus_tasks.stages.old_clips import STAGE, OldClips
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from, publish_catalog
from corpus_tasks.stages.suspects import Suspects
from corpus_tasks.stages.twin_records import TwinRecords
from corpus_tasks.subjects.build_spec import KEY_REASONS
from corpus_tasks.subjects.reading_code import source_key

if TYPE_CHECKING:
    from corpus_tasks.stages.fixtures import Fixtures

_GATE_CODE = ("reduce/gate.py", "reduce/entries.py", "model/differences.py")
# A subject may have ever new findings that come and go. What is left then waits for the next call.
_MOST_ROUNDS = 4


class Clips(Stage):
    """The proven clip of each sample that has an entry."""

    name = STAGE
    verb = "reduce"
    reasons = (
        *KEY_REASONS,
        "the gate changed",
        "the sample's entry changed",
        "its rules, its sidecars or the reduce settings changed",
    )

    def __init__(self, catalog: Entries) -> None:
        super().__init__(catalog.workspace)
        self.catalog = catalog
        self.worked_on: dict[str, ClipEntry] = {}
        self._purpose = Purpose.BUILD

    @cached_property
    def on_disk(self) -> Digests:
        """The hash of each clip, as this run found it."""
        workspace = self.workspace
        tree = workspace.file_cache.stats.tree(workspace.layout.reduced)
        return workspace.file_cache.digests(
            tree, workspace.samples.media_in(workspace.layout.reduced)
        )

    @cached_property
    def old_clips(self) -> OldClips:
        return OldClips(self.workspace)

    @cached_property
    def suspects(self) -> Suspects:
        return Suspects(self.workspace)

    @cached_property
    def twins(self) -> TwinRecords:
        return TwinRecords(self)

    def keys(self) -> dict[str, str]:
        shared = key_from(*self.workspace.builds.reference.key_parts, source_key(*_GATE_CODE))
        flaky = [key_of(sorted(self.suspects.shares))] if self.suspects.shares else []
        keys = {}
        for name, entry in self.catalog.current().items():
            doubts = (*flaky, *self._missed.key_parts(name))
            keys[name] = f"{shared} {key_from(entry.output, self.rules_key(name), *doubts)}"
        return keys

    def damage(self, name: str, last: Result) -> Stale | None:
        present = self.on_disk.of
        if name in self.made or present.get(name) == last.output:
            return None
        return Stale(
            name, last.key, f"its clip {'was changed' if name in present else 'is missing'}"
        )

    def work(self, stale: Stale) -> Work:
        workspace, name = self.workspace, stale.name
        digest, fixture = self.on_disk.of.get(name), self._substitute(name)
        job = ClipJob(
            workspace,
            workspace.builds.runner(workspace.builds.reference),
            stale,
            self._purpose,
            sample=workspace.samples.file(name),
            rules_key=self.rules_key(name),
            present=workspace.samples.file_in(workspace.layout.reduced, name, digest)
            if digest
            else None,
            substitute=self._fixtures.built.get(fixture) if fixture else None,
            old_clips=self.old_clips,
            suspects=self.suspects,
            second=self._missed.second_build(name),
        )
        return Work(partial(self._make_clip, job), job.sample.size)

    def orphans(self) -> list[str]:
        """Return the names of the clips whose samples are gone."""
        found = {*self.on_disk.of, *self.on_disk.unreadable}
        return sorted(found.difference(self.workspace.samples.all_names))

    def moves(self) -> dict[str, str]:
        """Return the new name of each clip whose sample was moved or renamed."""
        return planned_moves(*self._unsettled())

    def update(self, only: Collection[str] = (), purpose: Purpose = Purpose.BUILD) -> None:
        if not self.catalog.has_samples() or self.catalog.is_refused:
            return
        workspace, self._purpose = self.workspace, purpose
        self._follow_samples()
        stale = {each.name: each for each in self.stale()}
        if purpose is not Purpose.BUILD:
            stale = {
                name: Stale(name, key, "asked for") for name, key in self.keys().items()
            } | stale
        for name, why in sorted(self.on_disk.unreadable.items()):
            workspace.journal.problem(f"reduced/{name}", why)
            stale.pop(name, None)
        if not only:
            self._set_aside_orphans()
        if chosen := [each for name, each in stale.items() if not only or name in only]:
            require_tools("ffmpeg", "ffprobe", "mkvmerge")
            if substitutes := [*filter(None, (self._substitute(each.name) for each in chosen))]:
                self._fixtures.build(substitutes)
            # If the store failed in mid-run, the clips cut by then would be taken for the user's.
            # For a single clip, reading all of it could cost more than the work.
            if len(chosen) > 1:
                workspace.store.require_sound()
            self.old_clips.prepare()
            self._run_until_no_new_suspect(chosen, only)
        self.old_clips.release()
        mirror_sidecars(workspace)
        self.publish(self.results)

    def publish(self, results: Mapping[str, Result]) -> None:
        """Write the catalog, with the entries of these results for the clips that are there."""
        workspace = self.workspace
        skipped = {absent.file for absent in workspace.samples.skipped}
        still_there = workspace.file_cache.stats.tree(workspace.layout.reduced).files
        names = {
            *workspace.samples.names,
            *filter(still_there.__contains__, self.orphans()),
        } - skipped
        texts = {name: results[name].value for name in names if name in results}
        # Without the store, the last catalog is all that is known of clips not worked on.
        for name in names - texts.keys():
            last = self.last_catalog.get(name)
            if last and last.clip_blake3 == self.on_disk.of.get(name):
                texts[name] = render_entry(last)
        unfinished = {
            name: "not reduced yet" for name in workspace.samples.names if name not in texts
        }
        ordered = [self.twins.added_to_text(texts[name]) for name in sorted(texts)]
        publish_catalog(workspace, workspace.reduced_catalog, "reduced", ordered, unfinished)

    def clean(self, only: Collection[str] = ()) -> list[str]:
        """Take away the clips that this program cut from samples that are here, and name them."""
        workspace, reduced = self.workspace, self.workspace.layout.reduced
        paths = [
            reduced / name
            for name, digest in sorted(self.on_disk.of.items())
            if (name in only or not only)
            and workspace.writer.is_ours(reduced / name)
            and self.old_clips.can_be_made_again(digest)
        ]
        for path in paths:
            self.old_clips.retire(path)
            workspace.writer.prune_folders(path, reduced)
        mirror_sidecars(workspace)
        return [workspace.layout.shown(path) for path in paths]

    def rules_key(self, name: str) -> str:
        rules = self.workspace.samples.rules.of(name)
        key = self._plain_key if rules is NO_RULES else self._key_for(rules, name)
        sidecars = self.workspace.samples.sidecar_keys(name)
        return key_from(key_of(key, sidecars)) if sidecars else key

    def entry(self, name: str) -> ClipEntry:
        """Return a sample's last stored entry, with its current twin."""
        return self.twins.added_to(parse(ClipEntry, self.results[name].value, name))

    def previous(self, name: str) -> ClipEntry | None:
        if last := self.results.get(name):
            return parse(ClipEntry, last.value, name)
        return self.last_catalog.get(name)

    @cached_property
    def last_catalog(self) -> dict[str, ClipEntry]:
        """Return what reduced/catalog.json holds, if this program wrote it."""
        content = self.workspace.file_cache.read(self.workspace.reduced_catalog)
        try:
            return {
                entry.file: entry for entry in parse(Catalog[ClipEntry], content or b"", "").files
            }
        except BadFile:
            return {}

    @cached_property
    def _missed(self) -> MissedChanges:
        return MissedChanges(self.workspace)

    def _run_until_no_new_suspect(self, chosen: list[Stale], only: Collection[str]) -> None:
        for _ in range(_MOST_ROUNDS):
            known = self.suspects.shares
            self.run(chosen)
            if self.suspects.shares == known or self.workspace.dry:
                return
            del self.on_disk
            chosen = self.stale(only or None)

    @cached_property
    def _plain_key(self) -> str:
        return self._key_for(NO_RULES, "")

    def _key_for(self, rules: SampleRules, name: str) -> str:
        fixture = self._substitute(name)
        recipe = fixture and self._fixtures.recipe_key(fixture)
        return key_from(
            key_of(rules.meaning(), recipe, self.workspace.settings.reduce.model_dump())
        )

    def _substitute(self, name: str) -> str | None:
        """Return the name of the fixture that a rule offers for this sample."""
        rule = self.workspace.samples.rules.of(name).substitute
        if rule and rule.fixture not in self._fixtures.known:
            place = f"{self.workspace.layout.shown(self.workspace.rules_file)}: substitute > {name}"
            hint = did_you_mean(rule.fixture, self._fixtures.known, "See `doit synth --list`.")
            raise BadFile(f"{place}: unknown fixture '{rule.fixture}'. {hint}")
        return rule.fixture if rule else None

    @cached_property
    def _fixtures(self) -> "Fixtures":
        from corpus_tasks.stages.fixtures import Fixtures

        return Fixtures(self.workspace)

    def _unsettled(self) -> tuple[dict[str, ClipEntry], dict[str, str], set[str]]:
        """Return the clips and the samples that may not belong together, and the names in use."""
        digests, keys = self.workspace.samples.digests, self.keys()
        settled = {name for name, last in self.results.items() if last.key == keys.get(name)}
        # Nothing is known of a sample that is skipped or cannot be read, so its clip stays.
        settled.update({*self.workspace.samples.all_names}.difference(digests.of))
        clips = {
            name: entry
            for name, digest in self.on_disk.of.items()
            if name not in settled
            and (entry := self.previous(name))
            and entry.clip_blake3 == digest
        }
        samples = {name: digest for name, digest in digests.of.items() if name not in settled}
        return clips, samples, {*self.on_disk.of, *self.on_disk.unreadable} - settled

    def _follow_samples(self) -> None:
        clips, samples, occupied = self._unsettled()
        if not self.workspace.dry and (moves := planned_moves(clips, samples, occupied)):
            move_clips(self.old_clips, clips, moves)
            del self.results, self.on_disk

    def _set_aside_orphans(self) -> None:
        workspace = self.workspace
        for name in self.orphans():
            path = workspace.layout.reduced / name
            workspace.writer.set_aside(path, "has no sample any more")
            workspace.writer.prune_folders(path, workspace.layout.reduced)
        if not workspace.dry:
            gone = self.results.keys() - {*workspace.samples.all_names}
            workspace.store.retire(STAGE, gone)
            for name in gone:
                del self.results[name]

    def _make_clip(self, job: ClipJob) -> Result | None:
        name = job.stale.name
        self.worked_on[name], result = job.run(self.catalog.entry(name), self.previous(name))
        return None if self.workspace.dry else result
