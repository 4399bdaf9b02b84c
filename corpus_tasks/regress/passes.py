"""The three ways of showing a collection to a build. Each leaves its logs in the run folder.

By default each file is observed alone, through the cache. Plugins and `--keep` need the processed
file, which no cache holds, so then it is run on a bench. `--together` puts all on one bench.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from corpus_tasks.corpus.cataloguing import entry_of, observe_entry
from corpus_tasks.corpus.jobs import Batch, Job, Work
from corpus_tasks.corpus.rerunning import lab_for_fresh_runs
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.errors import CorpusError, explained
from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.runs import PluginOutcome
from corpus_tasks.regress.bench import Bench, as_reported, bench_with, seats_of
from corpus_tasks.regress.folder import Draft
from corpus_tasks.regress.plugins import Plugin
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.host import require_same_programs
from corpus_tasks.subjects.lab import Lab, Specimen
from corpus_tasks.subjects.plexcleaner.programs import FolderRun, PluginRun
from corpus_tasks.subjects.plexcleaner.subject import PlexCleaner

LOGS = Path("logs")
PROCESSED = Path("processed")


@dataclass
class Passes:
    workspace: Workspace
    blueprint: Blueprint
    lab: Lab
    draft: Draft
    plugins: tuple[Plugin, ...]
    keep: bool

    entries: dict[str, Entry] = field(default_factory=dict)
    incomplete: dict[str, str] = field(default_factory=dict)  # why, by name
    _plugin_failures: dict[str, str] = field(default_factory=dict)
    # For each plugin that has run, the files that it failed on.
    _failed_files: dict[str, list[str]] = field(default_factory=dict)

    def one_by_one(self, files: Mapping[str, Specimen], *, fresh: bool) -> Work:
        if self.plugins or self.keep:
            yield self._each(files, self._process_alone)
            return
        lab = lab_for_fresh_runs(self.workspace, self.blueprint)
        yield self._each(files, partial(self._observe, lab, fresh or not self.blueprint.image))
        # Only now, since twins share an output, which one may replace while the other reads it.
        for name in self.entries:
            if raw := lab.raw(files[name]):
                self.draft.keep_logs(raw, LOGS / name)
                self.blueprint.learn_introduction(raw)

    def together(self, files: Mapping[str, Specimen], threads: int) -> Work:
        work = partial(self._attempt, [*files], partial(self._process_together, files, threads))
        size = sum(file.size for file in files.values())
        yield Batch("run", [Job("the whole collection", size, work)])

    def plugin_outcomes(self) -> tuple[PluginOutcome, ...]:
        """A plugin that never ran has proved nothing, so that is a failure too."""
        never = "it never ran, since no file was processed."
        return tuple(
            PluginOutcome(
                name=plugin.name,
                blake3=hash_bytes(plugin.assembly),
                failure=self._plugin_failures.get(plugin.name)
                or (None if plugin.name in self._failed_files else never),
                failed_files=tuple(sorted(self._failed_files.get(plugin.name, ()))),
            )
            for plugin in self.plugins
        )

    def _each(self, files: Mapping[str, Specimen], work: Callable[[str, Specimen], None]) -> Batch:
        jobs = [
            Job(name, file.size, partial(self._attempt, [name], partial(work, name, file)))
            for name, file in files.items()
        ]
        return Batch("run", jobs)

    def _attempt(self, names: list[str], work: Callable[[], None]) -> None:
        try:
            work()
        except (CorpusError, OSError) as error:
            self.incomplete |= {
                name: explained(error) for name in names if name not in self.entries
            }
            raise

    def _observe(self, lab: Lab, fresh: bool, name: str, file: Specimen) -> None:
        executor = self.workspace.executor
        self.entries[name] = executor.call(observe_entry, lab, name, file, fresh)

    def _process_alone(self, name: str, file: Specimen) -> None:
        with bench_with(self.lab, {file.name: file}) as bench:
            conclude = partial(self.lab.conclude, file, copy_signature=bench.signatures[file.name])
            with bench.run(self.lab.subject, conclude) as raw:
                self.draft.keep_logs(raw, LOGS / name)
                self.entries[name] = entry_of(self.lab, name, file, self.lab.read(raw))
                self.blueprint.learn_introduction(raw)
            self._finish(bench, LOGS / name, Path(name))

    def _process_together(self, files: Mapping[str, Specimen], threads: int) -> None:
        journal, seats = self.workspace.journal, seats_of([*files])
        for name, seat in seats.items():
            if seat != name:
                journal.note(f"{name} shares its stem with another file, so it runs as {seat}")
        program = FolderRun(self._plexcleaner, threads)
        seated = {seats[name]: file for name, file in files.items()}
        with bench_with(self.lab, seated, threads) as bench:
            with bench.run(program) as raw:
                self.draft.keep_logs(raw, Path())
                recorded = program.read(raw)
            require_same_programs(self.lab.programs)
            written = bench.outputs()
            self.blueprint.introduce(recorded.application, dict(recorded.tools))
            for name, file in files.items():
                seat = as_reported(seats[name])
                if seen := recorded.observations.get(seat):
                    recorder = self.lab.recorder
                    seen = recorder.joined(seen, written[seats[name]]) if recorder else seen
                    self.entries[name] = entry_of(self.lab, name, file, seen)
                else:
                    unseen = "PlexCleaner did not look at the file. Run it without --together."
                    self.incomplete[name] = recorded.incomplete.get(seat, unseen)
                    journal.problem(name, self.incomplete[name])
            self._finish(bench, Path(), Path())

    def _finish(self, bench: Bench, logs: Path, processed: Path) -> None:
        for plugin in self.plugins:
            # The subject deletes some files, and a plugin that has failed once need not again.
            has_files = any(path.is_file() for path in bench.media.rglob("*"))
            if has_files and plugin.name not in self._plugin_failures:
                self._run_plugin(plugin, bench, logs, processed)
        if self.keep:
            bench.move_to(self.draft.folder / PROCESSED / processed)

    def _run_plugin(self, plugin: Plugin, bench: Bench, logs: Path, processed: Path) -> None:
        program = PluginRun(self._plexcleaner, plugin.name, plugin.assembly)
        with bench.run(program) as raw:
            self.draft.keep_logs(raw, logs / "plugins" / plugin.name)
            try:
                failed = [str(processed / name) for name in program.read(raw)]
            except CorpusError as failure:
                self._plugin_failures.setdefault(plugin.name, str(failure))
            else:
                self._failed_files.setdefault(plugin.name, []).extend(failed)

    @property
    def _plexcleaner(self) -> PlexCleaner:
        assert isinstance(self.lab.subject, PlexCleaner), "other subjects were refused"
        return self.lab.subject
