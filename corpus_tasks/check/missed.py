"""Finds the changes in a run on the samples that `check`, on their clips, would have missed."""

from collections.abc import Iterator
from dataclasses import dataclass

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.observer import Observer
from corpus_tasks.model.comparison import Change
from corpus_tasks.model.differences import changes_between
from corpus_tasks.model.runs import Run
from corpus_tasks.stages.missed_changes import MissedChanges
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Missed:
    """How a build changes a sample, but not its clip."""

    name: str
    change: Change
    is_recorded: bool  # for `reduce`, which needs both builds and so both as images


def missed_by_clips(workspace: Workspace, spec: BuildSpec, run: Run) -> Iterator[Missed]:
    """Yield each such sample, against the catalogs. Only the clips of changed samples are run."""
    files, classes = CorpusFiles(workspace), workspace.settings.check.classes
    full, reduced = files.full_catalog, files.clip_catalog
    if run.corpus != "full" or run.together or not (full and reduced):
        return
    if (full.build.kind, full.build.mode) != (run.build.kind, run.build.mode):
        return
    before = {(entry.file, entry.blake3): entry for entry in full.files}
    clips = {(clip.file, clip.source_blake3): clip for clip in reduced.files if not clip.flaky}
    changed = {
        now.file: (now, clips[key], change)
        for now in run.files
        if (key := (now.file, now.blake3)) in before and key in clips
        if (change := changes_between(before[key], now, classes).decisions)
    }
    present = files.clips_with({name: clip.clip_blake3 for name, (_, clip, _) in changed.items()})
    observed = Observer(workspace, spec).observe(present)
    for name, seen in sorted(observed.seen.items()):
        now, clip, change = changed[name]
        if not changes_between(clip, seen, classes).decisions.shows(change):
            image = spec.image if full.build.digest and full.build.id != run.build.id else None
            if image:
                MissedChanges(workspace).record(name, now.blake3, image, now)
            yield Missed(name, change, is_recorded=bool(image))
