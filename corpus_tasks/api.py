"""A workspace as a Python object. It prints nothing and never exits: it returns, or it raises.

The tasks call the same methods, on a view that all the tasks of one call share.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic

from corpus_tasks.engine.lock import locked
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CorpusError, WrongCall, did_you_mean
from corpus_tasks.model.catalog import ClipEntry, Entry, EntryType, parse
from corpus_tasks.model.layout import Layout, require_workspace
from corpus_tasks.stages.clip_job import Purpose
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.entries import Entries
from corpus_tasks.stages.stage import Stage
from corpus_tasks.workspace.builds import Choice
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace

if TYPE_CHECKING:
    from corpus_tasks.model.comparison import Change, Comparison
    from corpus_tasks.model.verdict import Verdict

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Updated(Generic[EntryType]):
    """What a catalog holds after an update."""

    made: frozenset[str]  # the files that this call worked on
    problems: Mapping[str, str]  # why, for each file that could not be done
    _model: type[EntryType]
    _results: Mapping[str, Result]

    @cached_property
    def entries(self) -> dict[str, EntryType]:
        """The entries that are up to date, by the files' names."""
        return {name: parse(self._model, each.value, name) for name, each in self._results.items()}


@dataclass(frozen=True, slots=True)
class Checked:
    """The outcome of a check."""

    verdict: "Verdict"
    comparison: "Comparison | None"  # with the baseline; None if the build could not be run

    @property
    def passed(self) -> bool:
        return not self.verdict.checks_failed


@dataclass(frozen=True, slots=True)
class Corpus:
    """The methods of a workspace. `open_corpus` makes one."""

    # Gives the stages of a view. The argument says whether the caller may change the workspace.
    _view: Callable[[bool], AbstractContextManager[Clips]]

    def catalog(self, *samples: _Path) -> Updated[Entry]:
        """Observe these samples, or all, where they are stale, and write full/catalog.json."""
        with self._view(True) as clips:
            catalog = clips.catalog
            catalog.update(_names(clips.workspace, samples) or None)
            return _updated(catalog, Entry)

    def reduce(
        self, *samples: _Path, purpose: Purpose = Purpose.BUILD, catalog_first: bool = True
    ) -> Updated[ClipEntry]:
        """Bring the clips of these samples, or of all, up to date."""
        with self._view(True) as clips:
            names = _names(clips.workspace, samples)
            if catalog_first:
                clips.catalog.update(names or None)
            clips.update(names, purpose)
            return _updated_clips(clips)

    def twin(self, *samples: _Path) -> Updated[ClipEntry]:
        """Bring the clips and the twins of these samples, or of all, up to date."""
        from corpus_tasks.stages.twins import Twins

        with self._view(True) as clips:
            names, twins = _names(clips.workspace, samples), Twins(clips)
            clips.catalog.update(names or None)
            twins.update(names)
            return replace(_updated_clips(clips), made=frozenset(twins.made))

    def accept(self, *, tag: str | None = None, image: str | None = None) -> "Comparison":
        """Pin what the build under test does as the baseline, and return what that changed."""
        from corpus_tasks.check import accepting
        from corpus_tasks.check.corpus_files import CorpusFiles
        from corpus_tasks.check.observer import Observer

        with self._view(True) as clips:
            workspace = clips.workspace
            files, spec = CorpusFiles(workspace), workspace.builds.under_test(Choice(tag, image))
            old, chosen = files.baselines.current, accepting.everything(files)
            proposal = accepting.propose(files, Observer(workspace, spec), chosen)
            if proposal.objections:
                raise CorpusError("\n".join(["an anchor does not hold:", *proposal.objections]))
            accepting.adopt(files, proposal.generation)
            classes = workspace.settings.check.classes
            return accepting.compare_generations(old, proposal.generation, classes)

    def check(
        self,
        *,
        tag: str | None = None,
        image: str | None = None,
        no_pull: bool = False,
        policy: str | None = None,
        confirm: bool = False,
        quick: bool = False,
        fail_fast: bool = False,
        samples: Iterable[_Path] = (),
    ) -> Checked:
        """Run every check on the build under test. A check that fails raises nothing."""
        from corpus_tasks.check.checks.context import CheckContext, Scope
        from corpus_tasks.check.checks.running import run_checks
        from corpus_tasks.check.last_check import record_check
        from corpus_tasks.check.policies import POLICIES

        if policy and policy not in POLICIES:
            raise WrongCall(f"there is no policy '{policy}'. {did_you_mean(policy, POLICIES)}")
        choice, scope = (
            Choice(tag, image, no_pull),
            Scope(quick, fail_fast, tuple(os.fspath(s) for s in samples)),
        )
        with self._view(True) as clips:
            context = CheckContext(clips.workspace, choice, policy, confirm, scope)
            verdict = run_checks(context)
            record_check(context, verdict)
            return Checked(verdict, context.comparison)

    def accepted_clips(self) -> list[str]:
        """Return the names of the clips in the baseline, or raise if it has none."""
        from corpus_tasks.check.corpus_files import CorpusFiles

        with self._view(False) as clips:
            if not (pinned := CorpusFiles(clips.workspace).accepted.clips.files):
                raise CorpusError("no clip has been accepted. Run `doit`, then `doit accept`.")
            return [entry.file for entry in pinned]

    def check_clip(
        self, name: _Path, *, tag: str | None = None, image: str | None = None
    ) -> "Change":
        """Return how the build under test departs from the baseline on one clip, false if not."""
        from corpus_tasks.check.checks.behaviour import change_on
        from corpus_tasks.check.checks.context import CheckContext, Scope

        with self._view(True) as clips:
            choice, scope = Choice(tag, image, no_pull=True), Scope(samples=(os.fspath(name),))
            return change_on(CheckContext(clips.workspace, choice, None, False, scope))

    def compare(self, *runs: _Path) -> "Comparison":
        """Return how two runs differ, or one from the baseline. With none, the newest is meant."""
        from corpus_tasks.check.history import compare_runs

        with self._view(False) as clips:
            return compare_runs(clips.workspace, [Path(run) for run in runs])


def open_corpus(folder: _Path, *, jobs: int | None = None) -> Corpus:
    """Return the workspace in this folder. Each call reads it anew, and waits for any other run."""
    layout = Layout(Path(folder).expanduser().resolve())
    require_workspace(layout)

    @contextmanager
    def view(changes: bool) -> Iterator[Clips]:
        with locked(layout.private, wait=True) if changes else nullcontext():
            workspace = Workspace.at(layout, Journal(), dry=not changes, threads=jobs)
            with closing(workspace.store), closing(workspace):
                if changes:
                    layout.stamp.unlink(missing_ok=True)
                    workspace.scratch.tidy()
                yield Clips(Entries(workspace))

    return Corpus(view)


def _names(workspace: Workspace, samples: Iterable[_Path]) -> set[str]:
    return {workspace.samples.find(os.fspath(sample)) for sample in samples}


def _updated_clips(clips: Clips) -> Updated[ClipEntry]:
    """Return the clips' entries with their twins, which are stored apart from them."""
    updated, complete = _updated(clips, ClipEntry), clips.twins.added_to_text
    results = {n: each._replace(value=complete(each.value)) for n, each in updated._results.items()}
    return replace(updated, _results=results)


def _updated(stage: Stage, model: type[EntryType]) -> Updated[EntryType]:
    problems = {name.removeprefix("full/"): why for name, why in stage.workspace.journal.problems}
    results = stage.current() if stage.workspace.samples.all_names else {}
    return Updated(frozenset(stage.made), problems, model, results)
