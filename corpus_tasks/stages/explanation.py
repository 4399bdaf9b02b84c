"""Gathers all that is known of one sample. It runs nothing."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.errors import CorpusError
from corpus_tasks.media.scan.locators import locate
from corpus_tasks.model.catalog import ClipEntry, Entry, parse
from corpus_tasks.model.windows import Site
from corpus_tasks.reduce.aiming import Aim
from corpus_tasks.reduce.trial import TrialRecord
from corpus_tasks.stages.clip_job import TRIALS, Trials
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.repeating import repeat_commands


@dataclass(frozen=True, slots=True)
class Explanation:
    entry: Entry
    build: str
    clip: ClipEntry | None
    sites: tuple[Site, ...]
    trials: tuple[TrialRecord, ...]
    logs: Path | None
    commands: tuple[str, ...]  # for a shell, to run the subject as it was run
    clip_commands: tuple[str, ...]  # the same for the clip


def explain(clips: Clips, name: str) -> Explanation:
    workspace, catalog = clips.workspace, clips.catalog
    if skip := workspace.samples.rules.of(name).skip:
        raise CorpusError(f"{name} is skipped by a rule: {skip.reason}")
    if not (workspace.builds.reference_is_known and catalog.is_current(name)):
        raise CorpusError(f"{name} has no current entry. Run `doit` first.")
    entry, build = catalog.entry(name), workspace.builds.reference.build
    raw = workspace.builds.raw(build, workspace.samples.file(name))
    clip = clips.previous(name)
    clip = clip if clip and clip.source_blake3 == entry.blake3 else None
    sites = clip.sites if clip else ()
    if raw and not sites and build.kind == "probe":
        sites = tuple(Aim.of(entry).choose(locate(raw)))
    trials = clip and workspace.store.latest(TRIALS, name)
    layout, spec = workspace.layout, workspace.builds.reference

    def commands(collection: Path) -> tuple[str, ...]:
        return repeat_commands(workspace, spec, collection / name, raw.view) if raw else ()

    return Explanation(
        entry,
        build.described(),
        clip,
        sites,
        parse(Trials, trials.value, name).root if trials else (),
        raw.folder if raw else None,
        commands(layout.full),
        commands(layout.reduced) if clip and (layout.reduced / name).exists() else (),
    )
