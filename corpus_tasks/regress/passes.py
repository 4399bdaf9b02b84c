"""Runs a build on each file of a collection, and leaves the logs in the run folder.

By default each file is observed through the cache. `--keep` needs the processed file, which
no cache holds, so then each is run in a work folder.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError, explained
from corpus_tasks.model.catalog import Entry
from corpus_tasks.model.runs import PluginOutcome
from corpus_tasks.model.stability import ONCE, Repeats
from corpus_tasks.regress.expecting import Expectations
from corpus_tasks.regress.folder import DraftRunFolder
from corpus_tasks.regress.work_folder import WorkFolder, work_folder_with
from corpus_tasks.stages.entries import entry_of
from corpus_tasks.stages.rerunning import observe_expecting, runner_for_fresh_runs
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.jobs import Job
from corpus_tasks.workspace.workspace import Workspace

LOGS = Path("logs")
PROCESSED = Path("processed")


@dataclass
class CollectionRunner:
    """The runs of one build over a collection. A subject's package may add to them."""

    workspace: Workspace
    spec: BuildSpec
    draft: DraftRunFolder
    keep: bool
    fresh: bool

    expectations: Expectations = field(default_factory=Expectations, init=False)
    entries: dict[str, Entry] = field(default_factory=dict, init=False)
    incomplete: dict[str, str] = field(default_factory=dict, init=False)  # why, by name

    @property
    def together(self) -> bool:
        """Return whether all the files share one run."""
        return False

    @property
    def needs_processed_files(self) -> bool:
        return self.keep

    @cached_property
    def runner(self) -> SubjectRunner:
        return self.workspace.builds.runner(self.spec)

    def run(self, files: Mapping[str, HashedFile]) -> None:
        """Run the build on these files, and fill `entries` and `incomplete`."""
        if self.needs_processed_files:
            self._each(files, partial(self._process_alone, self.runner))
            return
        runner = runner_for_fresh_runs(self.workspace, self.spec)
        self._each(files, partial(self._observe, runner))
        # Logs are copied last: equal files share an output, which a running job may replace.
        for name in self.entries:
            if raw := runner.raw(files[name]):
                self.draft.keep_logs(raw, LOGS / name)
                self.spec.learn_introduction(raw)

    def plugin_outcomes(self) -> tuple[PluginOutcome, ...]:
        return ()

    def finish(self, folder: WorkFolder, logs: Path, processed: Path) -> None:
        """Move this folder's processed files into the run folder, if they are to be kept."""
        if self.keep:
            folder.move_to(self.draft.folder / PROCESSED / processed)

    def attempt(self, names: list[str], work: Callable[[], None]) -> None:
        """Do the work on these files, and record why if it fails."""
        try:
            work()
        except (CorpusError, OSError) as error:
            self.incomplete |= {
                name: explained(error) for name in names if name not in self.entries
            }
            raise

    def _each(
        self, files: Mapping[str, HashedFile], work: Callable[[str, HashedFile], None]
    ) -> None:
        jobs = [
            Job(name, file.size, partial(self.attempt, [name], partial(work, name, file)))
            for name, file in files.items()
        ]
        self.workspace.jobs.run("run", jobs)

    def _observe(self, runner: SubjectRunner, name: str, file: HashedFile) -> None:
        fresh = self.fresh or not self.spec.image
        repeats = self.expectations.repeats(name)
        self.entries[name] = observe_expecting(
            self.workspace.executor,
            partial(_entry_after, name=name, file=file, repeats=repeats, fresh=fresh),
            runner,
            file,
            partial(self.expectations.fits, name, file) if repeats == ONCE else None,
        )

    def _process_alone(self, runner: SubjectRunner, name: str, file: HashedFile) -> None:
        with work_folder_with(runner, {file.name: file}) as folder:
            conclude = partial(runner.conclude, file, copy_signature=folder.signatures[file.name])
            with folder.run(runner.subject, conclude) as raw:
                self.draft.keep_logs(raw, LOGS / name)
                self.entries[name] = entry_of(runner, name, file, runner.read(raw))
                self.spec.learn_introduction(raw)
            self.finish(folder, LOGS / name, Path(name))


def _entry_after(
    runner: SubjectRunner, name: str, file: HashedFile, repeats: Repeats, fresh: bool
) -> Entry:
    seen = repeats.observe(partial(runner.observe, file, fresh=fresh or repeats != ONCE))
    return entry_of(runner, name, file, seen)
