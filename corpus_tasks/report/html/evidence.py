"""Gathers the facts for the page. What cannot be read is a problem, so a page is always made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.history import RunFolder, latest_comparison, list_runs, read_side
from corpus_tasks.check.last_check import LastCheck, last_check
from corpus_tasks.check.policies import POLICIES
from corpus_tasks.errors import CorpusError, explained
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.comparison import Comparison
from corpus_tasks.model.coverage import Coverage
from corpus_tasks.model.windows import Site, Window, merged
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.sites import located_sites
from corpus_tasks.workspace.workspace import Workspace

# Only this many are shown, since each is read whole, and a large corpus's run takes a second.
RUNS_SHOWN = 12

Problem = tuple[str, str]  # a file, and what went wrong


@dataclass(frozen=True, slots=True)
class Sample:
    """What is known of one sample and its clip."""

    name: str
    size: int
    entry: Entry | None = None
    clip: ClipEntry | None = None  # only one that is current, intact and proven
    difference: str = ""
    trouble: str = ""  # why there is no clip
    skipped: str = ""  # the rule's reason
    defects: Mapping[str, Sequence[Window]] = field(default_factory=dict)  # by their kind


@dataclass(frozen=True, slots=True)
class PastRun:
    """A summary of one run folder."""

    started: datetime
    label: str
    corpus: str
    mode: str
    files: int
    failed: int
    with_errors: int
    unfinished: int


@dataclass(frozen=True, slots=True)
class BaselineStatus:
    """Where the build stands against the baseline."""

    has_baseline: bool = False
    is_accepted: bool = False  # the baseline was made with this very build
    check: LastCheck | None = None
    run: Comparison | None = None  # the newest run against the baseline, while that is current
    run_regresses: bool = False  # under the policy in force

    @property
    def comparisons(self) -> list[Comparison]:
        """How the newest check, and then the newest run, differ from the baseline."""
        return [each for each in (self.check and self.check.comparison, self.run) if each]


@dataclass(frozen=True, slots=True)
class ReportData:
    """All the facts that the page shows."""

    build: Build | None
    samples: Sequence[Sample]
    coverage: Coverage | None
    problems: Sequence[Problem]  # other than a sample's trouble
    unused_rules: Sequence[str]
    standing: BaselineStatus
    runs: Sequence[PastRun]  # the newest first
    older_runs: int


def gather(clips: Clips, coverage: Coverage | None, problems: Sequence[Problem]) -> ReportData:
    """Return the facts for the page. `coverage` is None if there is no sample."""
    workspace = clips.workspace
    troubles = defaultdict(list)
    for name, text in problems:
        troubles[name.removeprefix("full/")].append(text)
    samples = list(_samples(clips, coverage, troubles)) if coverage else []
    failed = {sample.name for sample in samples if sample.trouble}
    others = [each for each in problems if each[0].removeprefix("full/") not in failed]

    build = workspace.builds.reference.build if coverage else None
    folders, runs, standing = list_runs(workspace.layout), [], BaselineStatus()
    for folder in reversed(folders[-RUNS_SHOWN:]):
        try:
            runs.append(_past_run(folder))
        except (CorpusError, OSError) as error:
            others.append((workspace.layout.shown(folder.path), explained(error)))
    try:
        standing = _standing(workspace, build)
    except (CorpusError, OSError) as error:
        others.append(("the comparison with the baseline", explained(error)))
    return ReportData(
        build=build,
        samples=samples,
        coverage=coverage,
        problems=others,
        unused_rules=workspace.samples.rules.absent,
        standing=standing,
        runs=runs,
        older_runs=len(folders[:-RUNS_SHOWN]),
    )


def _standing(workspace: Workspace, build: Build | None) -> BaselineStatus:
    corpus_files = CorpusFiles(workspace)
    accepted, run = corpus_files.baselines.current, latest_comparison(workspace, build)
    return BaselineStatus(
        has_baseline=not accepted.is_empty,
        is_accepted=bool(build and accepted.is_by(build)),
        check=last_check(corpus_files, build),
        run=run,
        run_regresses=bool(run and any(POLICIES[workspace.settings.check.policy](run))),
    )


def _samples(
    clips: Clips, coverage: Coverage, troubles: Mapping[str, list[str]]
) -> Iterator[Sample]:
    workspace, catalog = clips.workspace, clips.catalog
    size_of = workspace.file_cache.stats.tree(workspace.layout.full).size
    located = located_sites(workspace)
    for file in coverage.files:
        name = file.file
        entry = catalog.entry(name) if catalog.is_current(name) else None
        stored = None if file.error else clips.previous(name)
        clip = clips.twins.added_to(stored) if stored else None
        trouble = " ".join(troubles.get(name, [file.error])) if file.error else ""
        sites = (*(clip.sites if clip else ()), *(located.get(entry.blake3, ()) if entry else ()))
        defects = _defects(sites, workspace.samples.rules.of(name).windows)
        yield Sample(name, size_of(name), entry, clip, file.difference, trouble, defects=defects)
    for absent in coverage.skipped:
        yield Sample(absent.file, size_of(absent.file), skipped=absent.reason)


def _defects(sites: Sequence[Site], regions: Sequence[Window]) -> dict[str, Sequence[Window]]:
    """Return the times of each kind of defect. Where none was located, the user's rule tells."""
    if regions and not sites:
        return {"region rule": regions}
    return {
        topic: merged(site.window for site in sites if site.topic == topic)
        for topic in dict.fromkeys(site.topic for site in sites)
    }


def _past_run(folder: RunFolder) -> PastRun:
    side = read_side(folder.path)
    observations = side.observations.values()
    return PastRun(
        started=folder.started,
        label=side.label,
        corpus=side.corpus,
        mode=side.mode,
        files=len(observations) + len(side.incomplete),
        failed=sum(not seen.result for seen in observations),
        with_errors=sum(bool(seen.error_shapes) for seen in observations),
        unfinished=len(side.incomplete),
    )
