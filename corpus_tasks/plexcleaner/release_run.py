"""Runs PlexCleaner as is done before a release: on all files at once, and then its plugins."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.runs import PluginOutcome
from corpus_tasks.plexcleaner.plugins import Plugin
from corpus_tasks.plexcleaner.programs import FolderRun, PluginRun
from corpus_tasks.plexcleaner.subject import PlexCleaner
from corpus_tasks.regress.passes import CollectionRunner
from corpus_tasks.regress.work_folder import WorkFolder, work_folder_with
from corpus_tasks.stages.entries import entry_of
from corpus_tasks.subjects.host import require_same_programs
from corpus_tasks.workspace.jobs import Job


@dataclass
class ReleaseRunner(CollectionRunner):
    """The passes of `regress --together` and `regress --plugin`."""

    plugins: tuple[Plugin, ...]
    threads: int | None  # for one run over all the files; None runs each file alone

    _plugin_failures: dict[str, str] = field(default_factory=dict)
    # This holds, for each plugin that has run, the files that it failed on.
    _failed_files: dict[str, list[str]] = field(default_factory=dict)

    @property
    def together(self) -> bool:
        return bool(self.threads)

    @property
    def needs_processed_files(self) -> bool:
        return self.keep or bool(self.plugins)

    def run(self, files: Mapping[str, HashedFile]) -> None:
        if not (self.threads and files):
            super().run(files)
            return
        work = partial(self.attempt, [*files], partial(self._process_together, files, self.threads))
        size = sum(file.size for file in files.values())
        self.workspace.jobs.run("run", [Job("the whole collection", size, work)])

    def plugin_outcomes(self) -> tuple[PluginOutcome, ...]:
        """Return how each plugin fared. One that never ran has proved nothing, so it has failed."""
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

    def finish(self, folder: WorkFolder, logs: Path, processed: Path) -> None:
        for plugin in self.plugins:
            # The subject may have deleted every file. A plugin that has failed once is not rerun.
            has_files = any(path.is_file() for path in folder.media.rglob("*"))
            if has_files and plugin.name not in self._plugin_failures:
                self._run_plugin(plugin, folder, logs, processed)
        super().finish(folder, logs, processed)

    def _process_together(self, files: Mapping[str, HashedFile], threads: int) -> None:
        journal, runner, paths = self.workspace.journal, self.runner, paths_for([*files])
        for name, path in paths.items():
            if path != name:
                journal.note(f"{name} shares its stem with another file, so it runs as {path}")
        program = FolderRun(self._plexcleaner, threads)
        with work_folder_with(
            runner, {paths[n]: file for n, file in files.items()}, threads
        ) as folder:
            with folder.run(program) as raw:
                self.draft.keep_logs(raw, Path())
                recorded = program.read(raw)
            require_same_programs(runner.programs)
            written = folder.outputs()
            self.spec.introduce(recorded.application, dict(recorded.tools))
            for name, file in files.items():
                reported = _as_reported(paths[name])
                if (seen := recorded.observations.get(reported)) and runner.recorder:
                    seen = runner.recorder.joined(seen, written[paths[name]])
                    self.entries[name] = entry_of(runner, name, file, seen)
                else:
                    unseen = "PlexCleaner did not look at the file. Run it without --together."
                    self.incomplete[name] = recorded.incomplete.get(reported, unseen)
                    journal.problem(name, self.incomplete[name])
            self.finish(folder, Path(), Path())

    def _run_plugin(self, plugin: Plugin, folder: WorkFolder, logs: Path, processed: Path) -> None:
        program = PluginRun(self._plexcleaner, plugin.name, plugin.assembly)
        with folder.run(program) as raw:
            self.draft.keep_logs(raw, logs / "plugins" / plugin.name)
            try:
                failed = [str(processed / name) for name in program.read(raw)]
            except CorpusError as failure:
                self._plugin_failures.setdefault(plugin.name, str(failure))
            else:
                self._failed_files.setdefault(plugin.name, []).extend(failed)

    @property
    def _plexcleaner(self) -> PlexCleaner:
        assert isinstance(self.runner.subject, PlexCleaner), "other subjects were refused"
        return self.runner.subject


def paths_for(names: list[str]) -> dict[str, str]:
    """Return each file's path in a run that all share. It is its own path, where that is safe.

    PlexCleaner writes every result to STEM.mkv, so of two files with one stem, one would overwrite
    the other. The second goes into a folder of its own, under the same name.
    """
    tops = {name.partition("/")[0].lower() for name in names}
    taken, paths = set(), {}
    for name in names:
        folders = (f"same-stem-{n}" for n in count(2) if f"same-stem-{n}" not in tops)
        path = name
        while (stem := _stem_of(path)) in taken:
            path = f"{next(folders)}/{name}"
        taken.add(stem)
        paths[name] = path
    return paths


def _as_reported(name: str) -> str:
    """Return a name as .NET reads it, with replacement characters for what is not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def _stem_of(path: str) -> str:
    return str(PurePosixPath(_as_reported(path).lower()).with_suffix(""))
