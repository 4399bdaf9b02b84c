"""Keeps reduced/ up to date: one job for each sample whose clip is stale."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from corpus_tasks.corpus.cataloguing import Cataloguing
from corpus_tasks.corpus.clip_job import STAGE, ClipJob, Purpose
from corpus_tasks.corpus.clip_moves import move_clips, planned_moves
from corpus_tasks.corpus.headings import publish_catalog
from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.old_clips import OldClips
from corpus_tasks.corpus.staleness import Stale, key_from, staleness
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.memory import Digests
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import BadFile, did_you_mean
from corpus_tasks.media.tools import require_tools
from corpus_tasks.model.catalog import Catalog, ClipEntry, parse, render_entry
from corpus_tasks.model.rules import NO_RULES, SampleRules
from corpus_tasks.subjects.blueprint import KEY_REASONS
from corpus_tasks.subjects.reading_code import source_key

if TYPE_CHECKING:
    from corpus_tasks.corpus.synthesis.fixtures import Fixtures

_GATE_CODE = ("reduce/gate.py", "reduce/entries.py")
_REASONS = (
    *KEY_REASONS,
    "the gate changed",
    "the sample's entry changed",
    "its rules or the reduce settings changed",
)


@dataclass
class Clips:
    workspace: Workspace
    catalog: Cataloguing
    worked_on: dict[str, ClipEntry] = field(default_factory=dict)

    @cached_property
    def results(self) -> dict[str, Result]:
        return self.workspace.store.current(STAGE)

    @cached_property
    def on_disk(self) -> Digests:
        """The clips as this run found them."""
        workspace = self.workspace
        tree = workspace.memory.survey.tree(workspace.layout.reduced)
        return workspace.memory.digests(tree, workspace.media_in(workspace.layout.reduced))

    @cached_property
    def old_clips(self) -> OldClips:
        return OldClips(self.workspace)

    def keys(self) -> dict[str, str]:
        shared = key_from(*self.workspace.builds.reference.key_parts, source_key(*_GATE_CODE))
        return {
            name: f"{shared} {key_from(entry.output, self.rules_key(name))}"
            for name, entry in self.catalog.current().items()
        }

    def stale(self) -> list[Stale]:
        found, always, present = [], self.workspace.always, self.on_disk.of
        for name, key in self.keys().items():
            last = self.results.get(name)
            if stale := staleness(name, key, last, _REASONS, always=always):
                found.append(stale)
            elif last and present.get(name) != last.output:
                why = "its clip was changed" if name in present else "its clip is missing"
                found.append(Stale(name, key, why))
        return found

    def orphans(self) -> list[str]:
        """Clips whose samples are gone."""
        found = {*self.on_disk.of, *self.on_disk.unreadable}
        return sorted(found.difference(self.workspace.all_samples))

    def moves(self) -> dict[str, str]:
        """Return the new name of each clip whose sample was moved or renamed."""
        return planned_moves(*self._unsettled())

    def update(self, only: Collection[str] = (), purpose: Purpose = Purpose.BUILD) -> Work:
        if not self.catalog.has_samples() or self.catalog.is_refused:
            return
        workspace = self.workspace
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
                yield from self._fixtures.build(substitutes)
            self.old_clips.prepare()
            yield Batch("reduce", [self._job(each, purpose) for each in chosen])
        self.old_clips.release()
        self.publish({name: result.value for name, result in self.results.items()})

    def publish(self, entries: Mapping[str, bytes]) -> None:
        """Write the catalog, with these rendered entries for the clips that are there."""
        workspace = self.workspace
        skipped = {absent.file for absent in workspace.skipped}
        still_there = workspace.memory.survey.tree(workspace.layout.reduced).files
        names = {*workspace.samples, *filter(still_there.__contains__, self.orphans())} - skipped
        texts = {name: entries[name] for name in names if name in entries}
        # Without the store, the last catalog is all that is known of clips not worked on.
        for name in names - texts.keys():
            if (last := self.last_catalog.get(name)) and last.clip_blake3 == self.on_disk.of.get(
                name
            ):
                texts[name] = render_entry(last)
        unfinished = {name: "not reduced yet" for name in workspace.samples if name not in texts}
        ordered = [texts[name] for name in sorted(texts)]
        publish_catalog(workspace, workspace.reduced_catalog, "reduced", ordered, unfinished)

    def clean(self) -> list[str]:
        """Take away the clips that this program cut from samples that are here, and name them."""
        workspace, reduced = self.workspace, self.workspace.layout.reduced
        paths = [
            reduced / name
            for name, digest in sorted(self.on_disk.of.items())
            if workspace.outputs.is_ours(reduced / name)
            and self.old_clips.can_be_made_again(digest)
        ]
        for path in paths:
            self.old_clips.retire(path)
            workspace.outputs.prune_folders(path, reduced)
        return [workspace.layout.shown(path) for path in paths]

    def rules_key(self, name: str) -> str:
        rules = self.workspace.rules.of(name)
        return self._plain_key if rules is NO_RULES else self._key_for(rules, name)

    def previous(self, name: str) -> ClipEntry | None:
        if last := self.results.get(name):
            return parse(ClipEntry, last.value, name)
        return self.last_catalog.get(name)

    @cached_property
    def last_catalog(self) -> dict[str, ClipEntry]:
        """What reduced/catalog.json holds, if this program wrote it."""
        content = self.workspace.memory.read(self.workspace.reduced_catalog)
        try:
            return {
                entry.file: entry for entry in parse(Catalog[ClipEntry], content or b"", "").files
            }
        except BadFile:
            return {}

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
        """The fixture that a rule offers for this sample."""
        rule = self.workspace.rules.of(name).substitute
        if rule and rule.fixture not in self._fixtures.known:
            place = f"{self.workspace.layout.shown(self.workspace.rules_file)}: substitute > {name}"
            hint = did_you_mean(rule.fixture, self._fixtures.known, "See `doit synth --list`.")
            raise BadFile(f"{place}: unknown fixture '{rule.fixture}'. {hint}")
        return rule.fixture if rule else None

    @cached_property
    def _fixtures(self) -> "Fixtures":
        from corpus_tasks.corpus.synthesis.fixtures import Fixtures

        return Fixtures(self.workspace)

    def _unsettled(self) -> tuple[dict[str, ClipEntry], dict[str, str], set[str]]:
        """Return the clips and the samples that may not belong together, and the names in use."""
        digests, keys = self.workspace.sample_digests, self.keys()
        settled = {name for name, last in self.results.items() if last.key == keys.get(name)}
        # Nothing is known of a sample that is skipped or cannot be read, so its clip stays.
        settled.update({*self.workspace.all_samples}.difference(digests.of))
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
            workspace.outputs.set_aside(path, "has no sample any more")
            workspace.outputs.prune_folders(path, workspace.layout.reduced)
        if not workspace.dry:
            gone = self.results.keys() - {*workspace.all_samples}
            workspace.store.retire(STAGE, gone)
            for name in gone:
                del self.results[name]

    def _job(self, stale: Stale, purpose: Purpose) -> Job:
        workspace, name = self.workspace, stale.name
        digest = self.on_disk.of.get(name)
        fixture = self._substitute(name)
        built = fixture and self._fixtures.is_built(fixture)
        job = ClipJob(
            workspace,
            workspace.builds.lab(workspace.builds.reference),
            stale,
            purpose,
            sample=workspace.sample(name),
            rules_key=self.rules_key(name),
            present=workspace.specimen(workspace.layout.reduced, name, digest) if digest else None,
            substitute=self._fixtures.specimen(fixture) if fixture and built else None,
            old_clips=self.old_clips,
        )
        return Job(name, job.sample.size, partial(self._run, job))

    def _run(self, job: ClipJob) -> None:
        name = job.stale.name
        entry, result = job.run(self.catalog.entry(name), self.previous(name))
        self.worked_on[name] = entry
        if not self.workspace.dry:
            self.results[name] = result
