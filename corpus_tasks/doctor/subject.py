"""Checks the engine and the image, and that a real run of the subject can still be read."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from corpus_tasks.doctor.context import CheckResult, DoctorContext
from corpus_tasks.engine.docker import connection
from corpus_tasks.engine.docker.launcher import DockerLauncher
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher, Launcher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.errors import CorpusError, Unavailable
from corpus_tasks.media.tools import run_for_builder
from corpus_tasks.messages import Message
from corpus_tasks.model.observation import Observation
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.control import all_fail_alike, healthy_file, refusal_after_trying
from corpus_tasks.stages.entries import Entries
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.builds import Choice, owner_of
from synthetic import FIXTURES, Builder, SyntheticError

# It has tracks to list and an error to report, under every version of every built-in subject.
_FIXTURE = FIXTURES["broken-slice"]
_RUN_SECONDS = 120
_SMALL_CLIP_BYTES = 20_000_000
_SAMPLES_TRIED = 5

_ON_THE_HOST = CheckResult("the subject runs on the host", skipped=True)


def engine(context: DoctorContext) -> CheckResult:
    if not context.workspace.settings.subject.image_name:
        return _ON_THE_HOST
    with connection.refusal_as(Unavailable):
        return CheckResult(f"version {connection.engine().api.version()['Version']} answers")


def image(context: DoctorContext) -> CheckResult:
    """Check the images of both builds: the one that the tag points at, and the pinned one."""
    builds, notes = context.workspace.builds, []
    if not (named := builds.settings.image_name):
        return _ON_THE_HOST
    if not _is_here(named):
        return CheckResult.failing(f"there is no image {named} on this machine")
    context.builds.append(current := builds.under_test(Choice(no_pull=True)))
    pinned = builds.pin.image if builds.pin and builds.reference_is_known else None
    if pinned and pinned.id != current.build.digest:
        if _is_here(pinned.id):
            context.builds.append(builds.spec(pinned))
            notes.append(f"the reference build is still {context.builds[-1].build.described()}.")
        elif pinned.repo_digest:
            notes.append(f"the next run pulls the reference build, {pinned.repo_digest}.")
        else:
            return CheckResult.failing(
                f"the image that corpus.lock pins, {pinned.id[:19]}, is gone"
            )
    return CheckResult(current.build.described(), notes=notes)


def round_trip(context: DoctorContext) -> CheckResult:
    """Run each build on a fixture and read its output, without reading or filling any cache."""
    specs = context.builds or [context.workspace.builds.spec(None)]
    faults = []
    with scratch_folder(context.scratch) as folder:
        try:
            built = Builder(folder / "parts", partial(run_for_builder, seconds=_RUN_SECONDS)).build(
                _FIXTURE.recipe
            )
        except SyntheticError as error:
            raise CorpusError(f"cannot build a file to try: {error}") from error
        fixture = built.rename(folder / _FIXTURE.file_name)
        for spec in specs:
            runner = _runner(context, spec, folder)
            found = [*map(Message, _faults(context, spec, runner, fixture))]
            found += filter(None, [_refusal(context, spec, runner)])
            label = Message(spec.build.label)
            faults += [Message("{label}: {fault}", label=label, fault=each) for each in found]
    unproven = specs[0].settings.kind == "command" and not _clip_with_findings(context)
    return CheckResult(
        f"{specs[0].build.label} ran, and its output was read",
        faults,
        [Message("there is no small clip with a finding yet, to try the patterns on.")] * unproven,
    )


def _faults(
    context: DoctorContext, spec: BuildSpec, runner: SubjectRunner, fixture: Path
) -> list[str]:
    """Return what is amiss in a run on the fixture, or else on a clip whose findings are known."""
    faults = spec.subject_class.faults_on_damage(spec.settings, _observe(runner, fixture))
    if (
        faults is None
        and (clip := _clip_with_findings(context))
        and not _has_findings(_observe(runner, clip))
    ):
        return ["no finding could be read for a clip that has some in its catalog"]
    return faults or []


def _refusal(context: DoctorContext, spec: BuildSpec, runner: SubjectRunner) -> Message | None:
    """Return why a command proves nothing, if it fails alike on samples and a healthy file."""
    workspace = context.workspace
    full = workspace.file_cache.stats.tree(workspace.layout.full)
    small = [name for name in workspace.samples.names if 0 < full.size(name) <= _SMALL_CLIP_BYTES]
    # A catalog is written only for a subject that was not refused.
    if spec.settings.kind == "probe" or workspace.writer.is_ours(workspace.full_catalog):
        return None
    seen: dict[HashedFile, Observation] = {}
    for name in sorted(small, key=full.size)[:_SAMPLES_TRIED]:
        file = HashedFile.of(full.folder / name, name)
        file = workspace.samples.as_sample(file, name, full.folder)
        file = replace(file, timeout=runner.timeout or _RUN_SECONDS)
        seen[file] = runner.observe(file)
        if not all_fail_alike(seen):
            return None
    control = healthy_file(workspace, spec, [*seen], runner.scratch) if seen else None
    return refusal_after_trying(runner, seen, control) if control else None


def _observe(runner: SubjectRunner, path: Path) -> Observation:
    return runner.replay(HashedFile.of(path, path.name, runner.timeout or _RUN_SECONDS))


def _runner(context: DoctorContext, spec: BuildSpec, folder: Path) -> SubjectRunner:
    layout = context.workspace.layout
    launcher: Launcher = HostLauncher(layout.root)
    if spec.image:
        launcher = DockerLauncher(spec.image.id, owner_of(layout))
    runner = spec.runner(launcher, RawCache(folder / "raw"), folder)
    context.copies_needed = runner.copies_needed
    return runner


def _clip_with_findings(context: DoctorContext) -> Path | None:
    workspace = context.workspace
    entries = Clips(Entries(workspace)).last_catalog.values()
    for entry in sorted(filter(_has_findings, entries), key=lambda entry: entry.clip_bytes):
        path = workspace.layout.reduced / entry.file
        if entry.clip_bytes <= _SMALL_CLIP_BYTES and (
            workspace.file_cache.digest(path) == entry.clip_blake3
        ):
            return path
    return None


def _has_findings(seen: Observation) -> bool:
    return bool(seen.detections or seen.warnings or seen.error_shapes)


def _is_here(reference: str) -> bool:
    from docker.errors import NotFound

    with connection.refusal_as(Unavailable):
        try:
            connection.engine().api.inspect_image(reference)  # type: ignore[no-untyped-call]
        except NotFound:
            return False
    return True
