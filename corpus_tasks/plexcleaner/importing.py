"""Imports a recorded run of PlexCleaner as the catalog, so that no sample is run again."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine.docker.images import find_here, names_of_version, with_tag
from corpus_tasks.engine.docker.origins import registry_has
from corpus_tasks.errors import BadFile, CorpusError, Unavailable
from corpus_tasks.model.build import ImageRecord
from corpus_tasks.model.rules import NameFinder
from corpus_tasks.model.runs import BUILD_INFO_NAME
from corpus_tasks.plexcleaner.run_folder import RecordedRun, read_run
from corpus_tasks.plexcleaner.subject import PlexCleanerSettings
from corpus_tasks.plexcleaner.substitutes import try_substitute
from corpus_tasks.stages.entries import Entries
from corpus_tasks.workspace.builds import Choice
from corpus_tasks.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Imported:
    """The outcome of importing a run."""

    names: set[str]  # the samples whose observations were taken
    missing_image: str  # why the next `doit` may not find the image, and the cure; or ""


def import_run(catalog: Entries, folder: Path, substitute: str | None) -> Imported:
    """Pin the run's image, or a substitute that behaves alike, and take the run's observations."""
    workspace = catalog.workspace
    run = read_run(folder)
    image = _image_of(workspace, run, folder)
    names = _match_samples(workspace, run)
    if not names:
        raise CorpusError(f"no file of {folder} is in full/. Import a run of this collection.")
    if substitute:
        build = workspace.builds.under_test(Choice(image=substitute, no_pull=True))
        by_sample = {name: run.observations[recorded] for recorded, name in names.items()}
        try_substitute(workspace, build, run, by_sample)
        assert build.image, "an image was named"
        image, missing = build.image, ""
    else:
        image, missing = _look_for(image, folder)
        workspace.builds.spec(image).introduce(run.application, dict(run.tools))
    workspace.builds.move_pin(image)
    for recorded, name in names.items():
        catalog.take_over(name, run.observations[recorded], run.seconds[recorded])
    _report_gaps(workspace, run, names)
    return Imported(set(names.values()), missing)


def _look_for(image: ImageRecord, folder: Path) -> tuple[ImageRecord, str]:
    """Return the image's record, and what to tell the user if the image is not here.

    A digest that the registry does not have is removed from the record.
    """
    label = f"The run's image, {image.version or image.reference} ({image.id[:19]}),"
    try:
        is_here = bool(find_here(image.id, image.repo_digest))
        # On the containerd store, the run may have recorded a digest that was only made up.
        if image.repo_digest.endswith(f"@{image.id}"):
            with suppress(Unavailable):
                if not registry_has(image.repo_digest):
                    image = image.model_copy(update={"repo_digest": ""})
        if is_here:
            return image, ""
        alike = names_of_version(image.version)
    except Unavailable as error:
        return image, f"{label} could not be looked for: {error}"
    state = "and the run names no registry that has it"
    if image.repo_digest:
        state = f"so the next `doit` pulls {image.repo_digest}"
    # PlexCleaner's registry has each published build under its version too.
    offered = alike[0] if alike else with_tag(image.reference, image.version or "VERSION")
    command = shlex.join(["doit", "import", str(folder), "--image", offered])
    return image, (
        f"{label} is not here, {state}. If you cannot get it, another image of that version can "
        f"take its place, after a trial on a few small samples: `{command}`"
    )


def _image_of(workspace: Workspace, run: RecordedRun, folder: Path) -> ImageRecord:
    """Return the record of the run's image, or raise if the run does not fit this workspace.

    Observations hold only for the build, the mode and the files that they were made with.
    """
    settings, info = workspace.settings.subject, run.build_info
    if not (isinstance(settings, PlexCleanerSettings) and (named := settings.image_name)):
        raise BadFile(
            "corpus.toml: a run can be imported only for PlexCleaner in an image. "
            'Set kind = "plexcleaner" under [subject], and no `executable`.'
        )
    if not (info and info.image_id):
        raise BadFile(
            f"{folder / BUILD_INFO_NAME} is missing or has no ImageId, so the run's build is not "
            "known. Import another run, or let `doit` make the catalog."
        )
    if info.corpus not in ("", "full"):
        raise BadFile(f"{folder} is a run of the {info.corpus} collection. Import a full one.")
    if info.mode not in ("", settings.mode):
        raise BadFile(
            f"{folder} was run in {info.mode} mode, and corpus.toml asks for {settings.mode}. "
            f'Set mode = "{info.mode}" under [subject], or import another run.'
        )
    return ImageRecord(
        reference=info.image or named,
        id=info.image_id,
        repo_digest=info.repo_digest,
        version=info.version,
        created=info.image_created,
    )


def _match_samples(workspace: Workspace, run: RecordedRun) -> dict[str, str]:
    readable = workspace.samples.digests.of
    finder = NameFinder(readable)
    # Only the whole path counts, since a file of the same name elsewhere is another file.
    found = {recorded: finder.find_path(recorded) for recorded in run.observations}
    return {recorded: names[0] for recorded, names in found.items() if len(names) == 1}


def _report_gaps(workspace: Workspace, run: RecordedRun, names: dict[str, str]) -> None:
    note = workspace.journal.note
    for recorded, why in run.incomplete.items():
        note(f"{recorded}: not imported: {why}")
    if unmatched := len(run.observations) - len(names):
        note(f"{unmatched:,} of the run's files are not samples here, and were left out.")
    ran = run.build_info.run_timestamp if run.build_info else None
    paths = (workspace.layout.full / name for name in names.values())
    if newer := sum(path.stat().st_mtime > ran.timestamp() for path in paths) if ran else 0:
        note(
            f"{newer:,} of the samples were written after the run. If more than a copy changed "
            "them, `doit forget catalog:full` has the subject run on all samples again."
        )
