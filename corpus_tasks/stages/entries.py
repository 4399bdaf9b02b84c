"""Keeps full/catalog.json up to date: one job for each sample whose entry is stale."""

import os
from collections.abc import Collection, Mapping
from functools import partial

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CorpusError
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.catalog import Entry, parse, render, render_entry
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.traits import UNREADABLE
from corpus_tasks.stages.control import refusal_of
from corpus_tasks.stages.rerunning import distrust
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from, publish_catalog
from corpus_tasks.stages.traits import Traits
from corpus_tasks.subjects.build_spec import KEY_REASONS
from corpus_tasks.subjects.runner import SubjectRunner, raw_key
from corpus_tasks.workspace.workspace import Workspace
from corpus_tasks.workspace.zfs_copies import with_zfs_copies

_IMPORTED = "imported"
_TIMES = "seconds"
_READING, _READING_PART = "reading", 2  # the part of an entry's key that says how output is read
# Release 0.2.0 kept no note of that part. These were its source keys for each kind of subject.
_RELEASED_READING_CODE = (
    "50e0cb35b5339b42ad3f1b14758938cf56a2f86bffa8c5898436d442f2da299f",
    "902275b9776b345066ba46dbb71198cfd74d1f1dcce4a9eb7842ab570908aefa",
    "04a1c1ebfa87980c6343dc4130bc07ef44d98a55e036eb81576f3f7118989fab",
    "5fe9fbab3396f27178e5abe15cf7c10a147696fe366f372c40968ca7d78ac1b9",
)
# Only a field's name can stand like this in an entry's text, since JSON escapes a line break.
_TRAITS_FIELD = b'\n      "traits": '


def entry_of(runner: SubjectRunner | None, name: str, file: HashedFile, seen: Observation) -> Entry:
    """Return a file's catalog entry. Without a runner, the observation is an imported one."""
    tracks = seen.tracks or (runner.tracks(file) if runner else take_inventory(file.path).tracks)
    file.require_unchanged()
    fields = {"file": name, "blake3": file.digest, "size": file.size, "imported": not runner}
    return Entry.of(seen, tracks=tracks, **fields)


def observe_entry(runner: SubjectRunner, name: str, file: HashedFile, fresh: bool) -> Entry:
    return entry_of(runner, name, file, runner.observe(file, fresh=fresh))


class Entries(Stage):
    """What the reference build does to each sample."""

    name = "entry"
    verb = "catalog"
    reasons = ("the sample changed", *KEY_REASONS, "its sidecars changed")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.is_refused = False  # the subject fails on everything, so nothing may rest on its runs
        self._keys_by_build: dict[str, dict[str, str]] = {}
        self._files: Mapping[str, HashedFile] = {}  # of the jobs that are about to run

    def keys(self) -> dict[str, str]:
        samples = self.workspace.samples
        # The trusted generation may change during a run.
        build = key_from(*self.workspace.builds.reference.key_parts)
        if build not in self._keys_by_build:
            digests = samples.digests.of
            names = (name for name in samples.names if name in digests)
            self._keys_by_build[build] = {
                n: " ".join((key_from(digests[n]), build, *samples.sidecar_keys(n))) for n in names
            }
        return self._keys_by_build[build]

    def work(self, stale: Stale) -> Work:
        workspace, sample = self.workspace, self._files[stale.name]
        spec = workspace.builds.reference
        imported = workspace.store.latest(_IMPORTED, raw_key(sample, spec.build))
        if imported and not stale.fresh:
            seen = parse(Observation, imported.value, stale.name)
            return Work(
                lambda: _result(stale, entry_of(None, stale.name, sample, seen)), sample.size
            )
        return Work(
            partial(self._observe, stale, sample, workspace.builds.runner(spec)), sample.size
        )

    def is_current(self, name: str) -> bool:
        return name in self.results and self.results[name].key == self.keys().get(name)

    def entry(self, name: str) -> Entry:
        return parse(Entry, self.results[name].value, name)

    def gone(self) -> list[str]:
        return sorted(self.results.keys() - set(self.workspace.samples.all_names))

    def has_samples(self) -> bool:
        """Return whether there are samples.

        An empty full/ in a workspace that had samples is more likely a missing disk than a
        decision.
        """
        workspace = self.workspace
        if not workspace.samples.all_names and (
            self.results or workspace.samples.media_in(workspace.layout.reduced)
        ):
            raise CorpusError(
                "full/ is missing or holds no sample, so nothing was changed or removed. "
                "Mount its disk, or put the samples back."
            )
        return bool(workspace.samples.all_names)

    def update(self, only: Collection[str] | None = None) -> None:
        if not self.has_samples():
            return
        workspace = self.workspace
        for name, why in sorted(workspace.samples.digests.unreadable.items()):
            workspace.journal.problem(f"full/{name}", why)
        if outdated := self.stale(only):
            self._note_reading()
        if stale := [each for each in outdated if not self._recall(each)]:
            self._require_writable()
            samples = {each.name: workspace.samples.file(each.name) for each in stale}
            with with_zfs_copies(workspace, samples) as self._files:
                self.run(stale)
        workspace.store.retire(self.name, self.gone())
        self._refuse_if_broken()
        if not self.is_refused:
            self._add_traits()
            self._publish()

    def take_over(self, name: str, seen: Observation, seconds: float) -> None:
        """Record an observation made elsewhere, which holds until the sample or build changes."""
        workspace = self.workspace
        key = raw_key(workspace.samples.file(name), workspace.builds.reference.build)
        workspace.store.commit(_IMPORTED, key, Result("", render(seen)))
        workspace.store.delete(self.name, name)
        self.results.pop(name, None)
        self._note_time(name, seconds)

    def forecast(self) -> list[float | None]:
        """Return how long the subject last took on each sample that it must run on."""
        store = self.workspace.store
        times = {name: float(result.value) for name, result in store.current(_TIMES).items()}
        due = (
            each.name for each in self.stale() if not store.recall(self.name, each.name, each.key)
        )
        return [times.get(name) for name in due]

    def _note_time(self, name: str, seconds: float) -> None:
        self.workspace.store.commit(_TIMES, name, Result("", b"%.3f" % seconds))

    def _add_traits(self) -> None:
        """Give each entry its traits. Its hash stays, so that nothing that rests on it is stale."""
        current, workspace = self.current(), self.workspace
        lacking = {n: self.entry(n) for n in current if _TRAITS_FIELD not in current[n].value}
        traits = Traits(workspace)
        found = traits.of({name: workspace.samples.file(name) for name in lacking}, lacking)
        for name, words in found.items():
            text = render_entry(lacking[name].model_copy(update={"traits": words}))
            self.commit(name, current[name]._replace(value=text))
        for name, why in traits.failed.items():
            workspace.journal.problem(name, why)

    def _refuse_if_broken(self) -> None:
        workspace, spec = self.workspace, self.workspace.builds.reference
        if any(self.entry(name).result for name in self.current()):
            return
        seen = {workspace.samples.file(name): self.entry(name) for name in self.current()}
        if refusal := refusal_of(workspace, spec, seen):
            self.is_refused = True
            # What mends it may be in none of the files that identify the build.
            distrust(workspace, spec)
            workspace.journal.problem("corpus.toml", refusal)

    def _recall(self, stale: Stale) -> bool:
        store = self.workspace.store
        known = not stale.fresh and (
            store.recall(self.name, stale.name, stale.key) or self._carried_over(stale)
        )
        if known:
            self.commit(stale.name, known)
        return bool(known)

    def _carried_over(self, stale: Stale) -> Result | None:
        """Return the last entry if only an upgrade has outdated it, and its output is gone.

        With nothing to read anew, it would cost a run of the sample, which no upgrade may.
        """
        if not (last := self.results.get(stale.name)):
            return None
        builds, sample = self.workspace.builds, self.workspace.samples.file(stale.name)
        spec = builds.reference
        if builds.cache.place(raw_key(sample, spec.build)).exists():
            return None
        old, new = last.key.split(), stale.key.split()
        then, _ = old.pop(_READING_PART), new.pop(_READING_PART)
        noted = self.workspace.file_cache.recall(_READING, then)
        released = (key_from(spec.reading_key(code)) for code in _RELEASED_READING_CODE)
        has_same_settings = noted == spec.reading_key("").encode() or then in released
        return last._replace(key=stale.key) if old == new and has_same_settings else None

    def _note_reading(self) -> None:
        """Record the settings behind today's key of reading, for `_carried_over` to find."""
        spec = self.workspace.builds.reference
        settings = spec.reading_key("").encode()
        self.workspace.file_cache.keep(settings, _READING, key_from(spec.key_parts[1]))

    def _observe(self, stale: Stale, sample: HashedFile, runner: SubjectRunner) -> Result:
        entry = self.workspace.executor.call(observe_entry, runner, stale.name, sample, stale.fresh)
        if raw := runner.raw(sample):
            self._note_time(stale.name, raw.seconds)
            self.workspace.builds.reference.learn_introduction(raw)
        if stale.fresh:
            self.workspace.store.retire(_IMPORTED, [raw_key(sample, runner.build)])
        return _result(stale, entry)

    def _require_writable(self) -> None:
        """Raise if the catalog cannot be written, now rather than after hours of work."""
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
        for name in workspace.samples.digests.unreadable:
            if (last := self.results.get(name)) and suffix in last.key:
                entries[name] = last
        unfinished = {
            name: "not observed yet" for name in workspace.samples.names if name not in entries
        }
        texts = [entries[name].value for name in workspace.samples.names if name in entries]
        try:
            publish_catalog(workspace, workspace.full_catalog, "full", texts, unfinished)
        except OSError:
            self._require_writable()
            raise


def _result(stale: Stale, entry: Entry) -> Result:
    # Most files without a track are no media at all, which is not worth a process to confirm.
    text = render_entry(
        entry if entry.tracks else entry.model_copy(update={"traits": (UNREADABLE,)})
    )
    return Result(stale.key, text, hash_bytes(text))
