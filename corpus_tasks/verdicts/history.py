"""The folders in runs/, ours and the original's, as sides of a comparison."""

import contextlib
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from corpus_tasks.corpus.synthesis.fixtures import Fixtures
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.errors import BadFile
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import parse
from corpus_tasks.model.comparison import Comparison, Side
from corpus_tasks.model.layout import BASELINE, Layout
from corpus_tasks.model.runs import OBSERVATIONS, Run
from corpus_tasks.subjects.plexcleaner.run_folder import BUILD_INFO_NAME, RESULTS_NAME, read_run
from corpus_tasks.verdicts.baseline import Baselines, side_of
from corpus_tasks.verdicts.compare import compare

# A run says when it started before it lists its files, so listing reads only this much of it.
_HEAD_BYTES = 1 << 14
_STARTED = re.compile(rb'"(?:started|RunTimestamp)": *"([^"]+)"')


@dataclass(frozen=True, slots=True, order=True)
class RunFolder:
    started: datetime
    path: Path


def is_run(folder: Path) -> bool:
    return (folder / OBSERVATIONS).is_file() or (folder / RESULTS_NAME).is_file()


def list_runs(layout: Layout) -> list[RunFolder]:
    """Oldest first. A hidden folder is a run that is still being written."""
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
        )
    if not is_run(folder):
        raise BadFile(f"{folder} is not a run: it holds neither {OBSERVATIONS} nor {RESULTS_NAME}.")
    recorded = read_run(folder)
    side = Side(folder.name, recorded.observations, incomplete=recorded.incomplete)
    info = recorded.build_info
    return replace(side, corpus=info.corpus, mode=info.mode) if info else side


def baseline_for(workspace: Workspace, run: Side) -> Side | None:
    """The part of the baseline that this run can be held against."""
    baselines = Baselines(workspace)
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
    """Return the baseline against the newest run, unless that run is out of date.

    It is once the baseline has moved after it, or once its build has left the host.
    """
    if not (runs := list_runs(workspace.layout)):
        return None
    newest, folder = read_side(runs[-1].path), runs[-1].path
    build, layout = newest.build, workspace.layout
    if reference and build and not build.image and build.id != reference.id:
        return None
    accepted = (layout.synthetic if newest.corpus == "synthetic" else layout.root) / BASELINE
    if not (baseline := baseline_for(workspace, newest)):
        return None
    if folder.stat().st_mtime < accepted.stat().st_mtime:
        return None
    return compare(baseline, newest, workspace.settings.check.classes)


def _started(folder: Path) -> datetime:
    for name in (OBSERVATIONS, BUILD_INFO_NAME):
        with contextlib.suppress(OSError, ValueError), (folder / name).open("rb") as stream:
            if found := _STARTED.search(stream.read(_HEAD_BYTES)):
                return datetime.fromisoformat(found[1].decode()).astimezone(UTC)
    return datetime.fromtimestamp(folder.stat().st_mtime, UTC)
