"""Programs that run PlexCleaner on a whole folder at once, with or without a plugin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.plexcleaner.failures import STEP, failure
from corpus_tasks.plexcleaner.run_folder import RecordedRun, read_run
from corpus_tasks.plexcleaner.run_log import RunLog
from corpus_tasks.plexcleaner.subject import PlexCleaner, read_results


@dataclass(frozen=True, slots=True)
class FolderRun:
    """A program that processes all of `View.media` at once, and makes `View.out` a run folder."""

    subject: PlexCleaner
    threads: int

    @property
    def config(self) -> Mapping[str, bytes]:
        return self.subject.config

    def steps(self, view: View) -> Sequence[Step]:
        parallel = ("--parallel", "--threadcount", str(self.threads))
        return [Step(STEP, self.subject.process_argv(view) + parallel)]

    def read(self, raw: RawOutput) -> RecordedRun:
        read_results(raw)
        return read_run(raw.folder / "out")


@dataclass(frozen=True, slots=True)
class PluginRun:
    """A program that runs one plugin on every file in `View.media`."""

    subject: PlexCleaner
    name: str  # the assembly's, without .dll
    assembly: bytes

    @property
    def config(self) -> Mapping[str, bytes]:
        return {**self.subject.config, f"{self.name}.dll": self.assembly}

    def steps(self, view: View) -> Sequence[Step]:
        argv = self.subject.argv("custom", view, self._log_name)
        return [Step(STEP, (*argv, f"--pluginassembly={view.config / self.name}.dll"))]

    def read(self, raw: RawOutput) -> tuple[str, ...]:
        """Return the files that the plugin failed on, relative to the media folder."""
        log = RunLog(raw.lines(f"out/{self._log_name}"))
        if raw.exit_codes[STEP] != 0 or not log.files:
            raise failure(raw, f"did not run the plugin {self.name}", log)
        failed = (path for path, file in log.files.items() if file.failed)
        return tuple(sorted(path.removeprefix(f"{raw.view.media}/") for path in failed))

    @property
    def _log_name(self) -> str:
        return f"PlexCleaner_custom_{self.name}.log"
