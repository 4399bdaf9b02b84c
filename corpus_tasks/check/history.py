"""Reads and compares the run folders in runs/, both ours and those of a tool's own scripts."""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from corpus_tasks.check.baseline import PUBLIC_FOLDERS, Baselines, side_of
from corpus_tasks.check.compare import compare
from corpus_tasks.check.public_runs import without_folders
from corpus_tasks.errors import BadFile, CorpusError, WrongCall, did_you_mean
from corpus_tasks.model.baseline import Part
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import parse
from corpus_tasks.model.comparison import Comparison, Side
from corpus_tasks.model.layout import BASELINE, Layout
from corpus_tasks.model.runs import BUILD_INFO_NAME, OBSERVATIONS, Run
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.subjects.kinds import BUILT_IN, subject_class
from corpus_tasks.workspace.workspace import Workspace

# A run says when it started before it lists its files, so listing reads only this much of it.
_HEAD_BYTES = 1 << 14
_STARTED = re.compile(rb'"(?:started|RunTimestamp)": *"([^"]+)"')


@dataclass(frozen=True, slots=True, order=True)
class RunFolder:
    """A run's folder, ordered by the time at which the run started."""

    started: datetime
    path: Path


def is_run(folder: Path) -> bool:
    return (folder / OBSERVATIONS).is_file() or bool(_foreign_reader(folder))


def list_runs(layout: Layout) -> list[RunFolder]:
    """Return the runs, oldest first. Hidden folders are left out: they are still being written."""
    folders = layout.runs.glob("[!.]*")
    return sorted(RunFolder(_started(folder), folder) for folder in folders if is_run(folder))


def read_side(folder: Path) -> Side:
    if (ours := folder / OBSERVATIONS).is_file():
        run = parse(Run, ours.read_bytes(), str(ours))
        return Side(
            label=folder.name,
            observations={entry.file: entry for entry in run.files},
            corpus=run.corpus,
            mode=run.build.mode or "",
            digests={entry.file: entry.blake3 for entry in run.files},
            incomplete={absent.file: absent.reason for absent in run.incomplete},
            build=run.build,
            is_part=f"-part-{run.corpus}-" in folder.name,
        )
    if not (read := _foreign_reader(folder)):
        raise BadFile(
            f"{folder} is not a run: it holds neither {OBSERVATIONS} nor the results of a tool's "
            "own scripts. Name a folder in runs/."
        )
    return read()


def compare_runs(workspace: Workspace, given: Sequence[Path]) -> Comparison:
    """Return how two runs differ. One run, by default the newest, is compared with the baseline.

    A run is a folder, a name in runs/, the version of a run there, or the word `baseline`.
    """
    if len(given) > 2:
        raise WrongCall("compare takes two runs at most.")
    named = [
        None if _is_baseline(each) else _as_pinned(workspace, _find_run(workspace.layout, each))
        for each in given
    ]
    if not (run := next(filter(None, named), None)):
        if not (runs := list_runs(workspace.layout)):
            raise CorpusError("runs/ holds no run yet. `doit regress` makes one.")
        run = _as_pinned(workspace, runs[-1].path)
    sides = named if len(named) == 2 and any(named) else [None, run]
    before, after = (side or baseline_for(workspace, run) for side in sides)
    if not (before and after):
        raise CorpusError(
            f"there is no baseline for {run.label}. Run `doit accept`, or name two runs."
        )
    return compare(before, after, workspace.settings.check.classes)


def baseline_for(workspace: Workspace, run: Side) -> Side | None:
    """Return the part of the baseline that this run can be compared with, if there is one."""
    baselines = Baselines(workspace)
    if run.corpus == "twins":
        twins = baselines.pinned(Part.TWINS)
        return side_of(twins, run.corpus) if twins.files else None
    if run.corpus != "synthetic":
        return side_of(baselines.clips, "reduced") if baselines.clips.files else None
    # A run knows a fixture by its file and that file's hash; the baseline, by its name and recipe.
    side, known = side_of(baselines.fixtures, "synthetic"), Fixtures(workspace).known
    by_file = {
        known[name].file_name if name in known else name: seen
        for name, seen in side.observations.items()
    }
    return replace(side, observations=by_file, digests={}) if by_file else None


def latest_comparison(workspace: Workspace, reference: Build | None) -> Comparison | None:
    """Return how the newest run differs from the baseline, unless that run is out of date.

    A run is out of date if the baseline changed after it, or if its host build has been replaced.
    """
    if not (runs := list_runs(workspace.layout)):
        return None
    newest, folder = _as_pinned(workspace, runs[-1].path), runs[-1].path
    build, layout = newest.build, workspace.layout
    if reference and build and not build.image and build.id != reference.id:
        return None
    accepted = (
        layout.root / (newest.corpus if newest.corpus in PUBLIC_FOLDERS.values() else "") / BASELINE
    )
    if not (baseline := baseline_for(workspace, newest)):
        return None
    if not accepted.exists() or folder.stat().st_mtime < accepted.stat().st_mtime:
        return None
    return compare(baseline, newest, workspace.settings.check.classes)


def _as_pinned(workspace: Workspace, folder: Path) -> Side:
    """Return a run as the baseline would hold it, which for twins is without any folders."""
    if (side := read_side(folder)).corpus != "twins":
        return side
    root, runs = workspace.layout.root, side.observations.items()
    return replace(side, observations={name: without_folders(seen, root) for name, seen in runs})


def _started(folder: Path) -> datetime:
    for name in (OBSERVATIONS, BUILD_INFO_NAME):
        with contextlib.suppress(OSError, ValueError), (folder / name).open("rb") as stream:
            if found := _STARTED.search(stream.read(_HEAD_BYTES)):
                return datetime.fromisoformat(found[1].decode()).astimezone(UTC)
    return datetime.fromtimestamp(folder.stat().st_mtime, UTC)


def _is_baseline(given: Path) -> bool:
    return given.name == "baseline" and not given.is_dir()


def _find_run(layout: Layout, given: Path) -> Path:
    """Return the run's folder. A version means its newest run, by preference of the full corpus."""
    if given.is_dir():
        return given
    runs = {each.path.name: each.path for each in list_runs(layout)}
    starts = (f"{given.name}-", f"{given.name}-full-")
    of_version = [name for start in starts for name in runs if name.startswith(start)]
    if given.name not in runs and not of_version:
        hint = did_you_mean(given.name, [*runs, "baseline"])
        raise WrongCall(f"there is no run {layout.shown(given)}. {hint}")
    return runs.get(given.name) or runs[of_version[-1]]


def _foreign_reader(folder: Path) -> Callable[[], Side] | None:
    return next(filter(None, (subject_class(kind).foreign_run(folder) for kind in BUILT_IN)), None)
