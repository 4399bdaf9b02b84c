"""Keeps full/catalog.json up to date: one job for each sample whose entry is stale."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property, partial

from corpus_tasks.corpus.control import refusal_of
from corpus_tasks.corpus.headings import publish_catalog
from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.rerunning import distrust
from corpus_tasks.corpus.spares import with_spares
from corpus_tasks.corpus.staleness import Stale, key_from, staleness
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CorpusError
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.catalog import Entry, parse, render, render_entry
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.blueprint import KEY_REASONS
from corpus_tasks.subjects.lab import Lab, Specimen, raw_key

STAGE = "entry"
_IMPORTED = "imported"
_TIMES = "seconds"
_REASONS = ("the sample changed", *KEY_REASONS)


def entry_of(lab: Lab | None, name: str, file: Specimen, seen: Observation) -> Entry:
    """Without a lab, the observation is an imported one."""
    tracks = seen.tracks or (lab.tracks(file) if lab else take_inventory(file.path).tracks)
    file.require_unchanged()
    fields = {"file": name, "blake3": file.digest, "size": file.size, "imported": not lab}
    return Entry.of(seen, tracks=tracks, **fields)


def observe_entry(lab: Lab, name: str, file: Specimen, fresh: bool) -> Entry:
    return entry_of(lab, name, file, lab.observe(file, fresh=fresh))


@dataclass
class Cataloguing:
    workspace: Workspace
    is_refused: bool = False  # the subject fails on everything, so nothing may rest on its runs
    _keys_by_build: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def results(self) -> dict[str, Result]:
        return self.workspace.store.current(STAGE)

    def current(self) -> dict[str, Result]:
        """The entries that are up to date, in the catalog's order."""
        found = ((name, key, self.results.get(name)) for name, key in self._keys.items())
        return {name: result for name, key, result in found if result and result.key == key}

    def is_current(self, name: str) -> bool:
        return name in self.results and self.results[name].key == self._keys.get(name)

    def entry(self, name: str) -> Entry:
        return parse(Entry, self.results[name].value, name)

    def stale(self) -> list[Stale]:
        always, results = self.workspace.always, self.results
        found = (
            staleness(name, key, results.get(name), _REASONS, always=always)
            for name, key in self._keys.items()
        )
        return [stale for stale in found if stale]

    def gone(self) -> list[str]:
        return sorted(self.results.keys() - set(self.workspace.all_samples))

    def has_samples(self) -> bool:
        """An empty full/ in a workspace that had samples is more likely a disk than a decision."""
        workspace = self.workspace
        if not workspace.all_samples and (
            self.results or workspace.media_in(workspace.layout.reduced)
        ):
            raise CorpusError(
                "full/ is missing or holds no sample, so nothing was changed or removed. "
                "Mount its disk, or put the samples back."
            )
        return bool(workspace.all_samples)

    def update(self, only: Collection[str] | None = None) -> Work:
        if not self.has_samples():
            return
        workspace = self.workspace
        for name, why in sorted(workspace.sample_digests.unreadable.items()):
            workspace.journal.problem(f"full/{name}", why)
        stale = [each for each in self.stale() if only is None or each.name in only]
        if stale := [each for each in stale if not self._recall(each)]:
            self._require_writable()
            samples = {each.name: workspace.sample(each.name) for each in stale}
            with with_spares(workspace, samples) as spared:
                yield Batch("catalog", [self._job(each, spared[each.name]) for each in stale])
        workspace.store.retire(STAGE, self.gone())
        yield from self._refuse_if_broken()
        if not self.is_refused:
            self._publish()

    def take_over(self, name: str, seen: Observation, seconds: float) -> None:
        """Use an observation made elsewhere, for as long as sample and build stay as they are."""
        workspace = self.workspace
        key = raw_key(workspace.sample(name), workspace.builds.reference.build)
        workspace.store.commit(_IMPORTED, key, Result("", render(seen)))
        workspace.store.forget_one(STAGE, name)
        self.results.pop(name, None)
        self._note_time(name, seconds)

    def forecast(self) -> list[float | None]:
        """For each sample that the subject must run on, how long that took the last time."""
        store = self.workspace.store
        times = {name: float(result.value) for name, result in store.current(_TIMES).items()}
        due = (each.name for each in self.stale() if not store.recall(STAGE, each.name, each.key))
        return [times.get(name) for name in due]

    def _note_time(self, name: str, seconds: float) -> None:
        self.workspace.store.commit(_TIMES, name, Result("", b"%.3f" % seconds))

    @property
    def _keys(self) -> dict[str, str]:
        """Each readable sample's key. The trusted generation may change during a run."""
        workspace = self.workspace
        build = key_from(*workspace.builds.reference.key_parts)
        if build not in self._keys_by_build:
            digests = workspace.sample_digests.of
            names = (name for name in workspace.samples if name in digests)
            self._keys_by_build[build] = {n: f"{key_from(digests[n])} {build}" for n in names}
        return self._keys_by_build[build]

    def _refuse_if_broken(self) -> Work:
        workspace, blueprint = self.workspace, self.workspace.builds.reference
        if any(self.entry(name).result for name in self.current()):
            return
        seen = {workspace.sample(name): self.entry(name) for name in self.current()}
        if refusal := (yield from refusal_of(workspace, blueprint, seen)):
            self.is_refused = True
            # What mends it may be in none of the files that identify the build.
            distrust(workspace, blueprint)
            workspace.journal.problem("corpus.toml", refusal)

    def _recall(self, stale: Stale) -> bool:
        known = not stale.fresh and self.workspace.store.recall(STAGE, stale.name, stale.key)
        if known:
            self._commit(stale.name, known)
        return bool(known)

    def _job(self, stale: Stale, sample: Specimen) -> Job:
        workspace, name = self.workspace, stale.name
        blueprint = workspace.builds.reference
        imported = workspace.store.latest(_IMPORTED, raw_key(sample, blueprint.build))
        if imported and not stale.fresh:
            return Job(name, sample.size, partial(self._enter_imported, stale, sample, imported))
        lab = workspace.builds.lab(blueprint)
        return Job(name, sample.size, partial(self._observe, stale, sample, lab))

    def _observe(self, stale: Stale, sample: Specimen, lab: Lab) -> None:
        entry = self.workspace.executor.call(observe_entry, lab, stale.name, sample, stale.fresh)
        if raw := lab.raw(sample):
            self._note_time(stale.name, raw.seconds)
            self.workspace.builds.reference.learn_introduction(raw)
        if stale.fresh:
            self.workspace.store.retire(_IMPORTED, [raw_key(sample, lab.build)])
        self._enter(stale, entry)

    def _enter_imported(self, stale: Stale, sample: Specimen, imported: Result) -> None:
        seen = parse(Observation, imported.value, stale.name)
        self._enter(stale, entry_of(None, stale.name, sample, seen))

    def _enter(self, stale: Stale, entry: Entry) -> None:
        text = render_entry(entry)
        self._commit(stale.name, Result(stale.key, text, hash_bytes(text)))

    def _commit(self, name: str, result: Result) -> None:
        self.workspace.store.commit(STAGE, name, result)
        self.results[name] = result

    def _require_writable(self) -> None:
        """Said now, rather than after hours of work."""
        workspace = self.workspace
        folder = workspace.full_catalog.parent
        if not workspace.dry and folder.exists() and not os.access(folder, os.W_OK):
            raise CorpusError(
                f"{workspace.layout.shown(folder)}/ is read-only, so the catalog cannot be kept "
                'there. Put catalog = "catalog.json" under [paths] in corpus.toml.'
            )

    def _publish(self) -> None:
        workspace, entries = self.workspace, self.current()
        suffix = key_from(*workspace.builds.reference.key_parts)
        # A sample that cannot be read today is not known to have changed.
        for name in workspace.sample_digests.unreadable:
            if (last := self.results.get(name)) and last.key.endswith(suffix):
                entries[name] = last
        unfinished = {name: "not observed yet" for name in workspace.samples if name not in entries}
        texts = [entries[name].value for name in workspace.samples if name in entries]
        try:
            publish_catalog(workspace, workspace.full_catalog, "full", texts, unfinished)
        except OSError:
            self._require_writable()
            raise
