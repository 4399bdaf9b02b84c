"""The engine, the image, and a real run of the subject whose output must still be understood."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from corpus_tasks.corpus.builds import Choice, owner_of
from corpus_tasks.corpus.cataloguing import Cataloguing
from corpus_tasks.corpus.clips import Clips
from corpus_tasks.corpus.control import all_fail_alike, healthy_file, refusal_after_trying
from corpus_tasks.engine.docker import connection
from corpus_tasks.engine.docker.runner import DockerRunner
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.engine.runner import HostRunner, Runner
from corpus_tasks.errors import CorpusError, Unavailable
from corpus_tasks.media.tools import run_for_builder
from corpus_tasks.messages import Message
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.settings import PlexCleanerSettings
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.kinds import image_named
from corpus_tasks.subjects.lab import Lab, Specimen
from corpus_tasks.verdicts.doctor.patient import Patient, Result
from synthetic import FIXTURES, Builder, SyntheticError

# It has tracks to list and an error to report, under every version of every built-in subject.
_FIXTURE = FIXTURES["broken-slice"]
_ERROR_CLASS = "Decode-Generic"
_RUN_SECONDS = 120
_SMALL_CLIP_BYTES = 20_000_000
_SAMPLES_TRIED = 5

_ON_THE_HOST = Result("the subject runs on the host", skipped=True)

Observe = Callable[[Path], Observation]


def engine(patient: Patient) -> Result:
    if not image_named(patient.workspace.settings.subject):
        return _ON_THE_HOST
    with connection.refusal_as(Unavailable):
        return Result(f"version {connection.engine().api.version()['Version']} answers")


def image(patient: Patient) -> Result:
    """Both builds: the one that the tag points at, and the pinned one."""
    builds, notes = patient.workspace.builds, []
    if not (named := image_named(builds.settings)):
        return _ON_THE_HOST
    if not _is_here(named):
        return Result.failing(f"there is no image {named} on this machine")
    patient.builds.append(current := builds.under_test(Choice(no_pull=True)))
    pinned = builds.pin.image if builds.pin and builds.reference_is_known else None
    if pinned and pinned.id != current.build.digest:
        if _is_here(pinned.id):
            patient.builds.append(builds.blueprint(pinned))
            notes.append(f"the reference build is still {patient.builds[-1].build.described()}.")
        elif pinned.repo_digest:
            notes.append(f"the next run pulls the reference build, {pinned.repo_digest}.")
        else:
            return Result.failing(f"the image that corpus.lock pins, {pinned.id[:19]}, is gone")
    return Result(current.build.described(), notes=notes)


def round_trip(patient: Patient) -> Result:
    """Past every cache, and into none."""
    blueprints = patient.builds or [patient.workspace.builds.blueprint(None)]
    faults = []
    with scratch_folder(patient.scratch) as folder:
        try:
            built = Builder(folder / "parts", partial(run_for_builder, seconds=_RUN_SECONDS)).build(
                _FIXTURE.recipe
            )
        except SyntheticError as error:
            raise CorpusError(f"cannot build a file to try: {error}") from error
        fixture = built.rename(folder / _FIXTURE.file_name)
        for blueprint in blueprints:
            judge = _JUDGES[blueprint.settings.kind]
            lab = _lab(patient, blueprint, folder)
            found = [*map(Message, judge(patient, partial(_observe, lab), fixture))]
            found += filter(None, [_refusal(patient, blueprint, lab)])
            label = Message(blueprint.build.label)
            faults += [Message("{label}: {fault}", label=label, fault=each) for each in found]
    unproven = blueprints[0].settings.kind == "command" and not _telling_clip(patient)
    return Result(
        f"{blueprints[0].build.label} ran, and its output was read",
        faults,
        [Message("there is no small clip with a finding yet, to try the patterns on.")] * unproven,
    )


def _judge_probe(patient: Patient, observe: Observe, fixture: Path) -> Iterator[str]:
    seen = observe(fixture)
    if not (seen.result and seen.tracks and _ERROR_CLASS in seen.decode_subtypes):
        yield f"a damaged picture was read as {', '.join(seen.state)}, without {_ERROR_CLASS}"


def _judge_plexcleaner(patient: Patient, observe: Observe, fixture: Path) -> Iterator[str]:
    seen, settings = observe(fixture), patient.workspace.settings.subject
    # The user's own settings may turn verifying off, and then it has nothing to do or to say.
    verifies = isinstance(settings, PlexCleanerSettings) and not settings.settings
    if not seen.tracks:
        yield "no track could be read from its log"
    if verifies and not (seen.state and _ERROR_CLASS in seen.decode_subtypes):
        yield f"no state, or no {_ERROR_CLASS}, could be read for a damaged picture"


def _judge_command(patient: Patient, observe: Observe, fixture: Path) -> Iterator[str]:
    """What a command should say of the fixture is not known, but what it said of a clip is."""
    clip = _telling_clip(patient)
    seen = observe(clip or fixture)
    if clip and not _tells(seen):
        yield "no finding could be read for a clip that has some in its catalog"


_JUDGES = {"probe": _judge_probe, "plexcleaner": _judge_plexcleaner, "command": _judge_command}


def _refusal(patient: Patient, blueprint: Blueprint, lab: Lab) -> Message | None:
    """Return why a command proves nothing, if it fails alike on samples and a healthy file."""
    workspace = patient.workspace
    full = workspace.memory.survey.tree(workspace.layout.full)
    small = [name for name in workspace.all_samples if 0 < full.size(name) <= _SMALL_CLIP_BYTES]
    # A catalog is written only for a subject that was not refused.
    if blueprint.settings.kind != "command" or workspace.outputs.is_ours(workspace.full_catalog):
        return None
    seen: dict[Specimen, Observation] = {}
    for name in sorted(small, key=full.size)[:_SAMPLES_TRIED]:
        file = Specimen.of(full.folder / name, Path(name).name, lab.timeout or _RUN_SECONDS)
        seen[file] = lab.observe(file)
        if not all_fail_alike(seen):
            return None
    control = healthy_file(workspace, blueprint, [*seen], lab.scratch) if seen else None
    return refusal_after_trying(lab, seen, control) if control else None


def _observe(lab: Lab, path: Path) -> Observation:
    return lab.replay(Specimen.of(path, path.name, lab.timeout or _RUN_SECONDS))


def _lab(patient: Patient, blueprint: Blueprint, folder: Path) -> Lab:
    layout = patient.workspace.layout
    runner: Runner = HostRunner(layout.root)
    if blueprint.image:
        runner = DockerRunner(blueprint.image.id, owner_of(layout))
    lab = blueprint.lab(runner, RawCache(folder / "raw"), folder)
    patient.copies_needed = lab.copies_needed
    return lab


def _telling_clip(patient: Patient) -> Path | None:
    workspace = patient.workspace
    entries = Clips(workspace, Cataloguing(workspace)).last_catalog.values()
    for entry in sorted(filter(_tells, entries), key=lambda entry: entry.clip_bytes):
        path = workspace.layout.reduced / entry.file
        if entry.clip_bytes <= _SMALL_CLIP_BYTES and (
            workspace.memory.digest(path) == entry.clip_blake3
        ):
            return path
    return None


def _tells(seen: Observation) -> bool:
    return bool(seen.detections or seen.warnings or seen.error_shapes)


def _is_here(reference: str) -> bool:
    from docker.errors import NotFound

    with connection.refusal_as(Unavailable):
        try:
            connection.engine().api.inspect_image(reference)  # type: ignore[no-untyped-call]
        except NotFound:
            return False
    return True
