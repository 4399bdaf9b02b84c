"""Tells what other builds do to one sample: those that have run here, or one that is named."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.history import list_runs, read_side
from corpus_tasks.check.observer import Observer
from corpus_tasks.engine.docker.versions import read_version
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import BadFile, CorpusError
from corpus_tasks.model.build import Build
from corpus_tasks.model.comparison import Change
from corpus_tasks.model.differences import changes_between, findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.stages.repeating import repeat_commands
from corpus_tasks.subjects.subject import Outdated
from corpus_tasks.workspace.builds import Choice

# Each run folder is read whole, which takes a second for a large corpus.
_RUNS_READ = 10


@dataclass(frozen=True, slots=True)
class Step:
    """How one build departs from the one before it. The first gains all of its findings."""

    build: str
    change: Change


Past = Mapping[str, list[Step]]  # of the "sample" and of its "clip"


@dataclass(frozen=True, slots=True)
class OnBuild:
    """One build's run on a sample's clip, or on the sample if it has none."""

    what: str
    size: int
    build: str
    seen: Observation
    logs: Path | None
    commands: tuple[str, ...]


def on_build(corpus_files: CorpusFiles, name: str, choice: Choice) -> OnBuild:
    """Return what this build does to a sample's clip. It is run unless that is cached."""
    workspace = corpus_files.workspace
    if not (files := _files_of(corpus_files, name)):
        raise CorpusError(f"full/{name} is a link that leads nowhere. Mount its disk.")
    (what, file), spec = [*files.items()][-1], workspace.builds.under_test(choice)
    observed = Observer(workspace, spec).observe(
        {name: file}, lambda *_: workspace.builds.raw(spec.build, file) is not None
    )
    observed.require_complete("So it is not known what this build does to it.")
    raw = workspace.builds.raw(spec.build, file)
    return OnBuild(
        what,
        file.size,
        spec.build.described(),
        observed.seen[name],
        raw.folder if raw else None,
        repeat_commands(workspace, spec, file.path, raw.view) if raw else (),
    )


def past_of(corpus_files: CorpusFiles, name: str) -> Past:
    """Return what each build that has run here did to a sample and to its clip. It runs nothing."""
    files, classes = _files_of(corpus_files, name), corpus_files.workspace.settings.check.classes
    recorded, past = [*_recorded(corpus_files, name)], {}
    for what, file in files.items():
        runs = {
            build.id: (build, seen) for build, digest, seen in recorded if digest == file.digest
        }
        runs |= {build.id: (build, seen) for build, seen in _cached(corpus_files, file)}
        steps, before = [], None
        for build, seen in _in_order(corpus_files, [*runs.values()]):
            first = Change.of(findings_in(seen, classes), ())
            change = changes_between(before, seen, classes).decisions if before else first
            steps.append(
                Step(f"{build.label}, {build.image}" if build.image else build.label, change)
            )
            before = seen
        past[what] = steps
    return past


def _files_of(corpus_files: CorpusFiles, name: str) -> dict[str, HashedFile]:
    """Return the sample and then its clip, of which only the clip if they have the same bytes."""
    workspace, sample = corpus_files.workspace, corpus_files.sample(name)
    reduced, files = workspace.layout.reduced, {"sample": sample} if sample else {}
    if digest := workspace.file_cache.digest(reduced / name):
        clip = {"clip": workspace.samples.file_in(reduced, name, digest)}
        return clip if sample and sample.digest == digest else files | clip
    return files


def _recorded(corpus_files: CorpusFiles, name: str) -> Iterator[tuple[Build, str, Observation]]:
    """Yield what the baselines and the newest runs say of this name, with the file's hash."""
    with suppress(BadFile):  # `check` and `compare` report it.
        baseline = corpus_files.baselines.private
        for pinned in (each.clips for each in (baseline.previous, baseline.current) if each):
            for entry in pinned.files:
                if entry.file == name and pinned.build:
                    yield pinned.build, entry.key, entry
    for folder in list_runs(corpus_files.workspace.layout)[-_RUNS_READ:]:
        with suppress(BadFile):
            side = read_side(folder.path)
            if side.build and name in side.observations:
                yield side.build, side.digests.get(name, ""), side.observations[name]


def _cached(corpus_files: CorpusFiles, file: HashedFile) -> Iterator[tuple[Build, Observation]]:
    """Yield each cached run of a build of today's kind, read as today's settings read it."""
    builds = corpus_files.workspace.builds
    if not builds.reference_is_known:
        return
    reader, reference = builds.reader_of(builds.reference), builds.reference.build
    for build in (reference, *builds.seen()):
        if build.kind == reference.kind and (raw := builds.raw(build, file)):
            with suppress(CorpusError, Outdated):
                yield build, reader.read(raw)


def _in_order(
    corpus_files: CorpusFiles, runs: list[tuple[Build, Observation]]
) -> list[tuple[Build, Observation]]:
    """Return the runs by version where builds have one, and else in the order of the first runs."""
    seen = {build.id: place for place, build in enumerate(corpus_files.workspace.builds.seen())}

    def order(run: tuple[Build, Observation]) -> tuple[object, ...]:
        build = run[0]
        version = read_version((build.image or "").rpartition(":")[2]) or read_version(
            build.version
        )
        return version is None, version, seen.get(build.id, -1)

    return sorted(runs, key=order)
