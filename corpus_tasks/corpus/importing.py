"""Takes a recorded run of PlexCleaner as the catalog, so that its hours are not spent again."""

from pathlib import Path

from corpus_tasks.corpus.cataloguing import Cataloguing
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.errors import BadFile, CorpusError
from corpus_tasks.model.build import ImageRecord
from corpus_tasks.model.rules import NameFinder
from corpus_tasks.model.settings import PlexCleanerSettings
from corpus_tasks.subjects.kinds import image_named
from corpus_tasks.subjects.plexcleaner.run_folder import BUILD_INFO_NAME, RecordedRun, read_run


def import_run(catalog: Cataloguing, folder: Path) -> set[str]:
    """Pins the run's image, and names the samples whose observations were taken."""
    workspace = catalog.workspace
    run = read_run(folder)
    image = _image_of(workspace, run, folder)
    names = _match_samples(workspace, run)
    if not names:
        raise CorpusError(f"no file of {folder} is in full/. Import a run of this collection.")
    workspace.builds.move_pin(image)
    workspace.builds.reference.introduce(run.application, dict(run.tools))
    for recorded, name in names.items():
        catalog.take_over(name, run.observations[recorded], run.seconds[recorded])
    _report_doubts(workspace, run, names)
    return set(names.values())


def _image_of(workspace: Workspace, run: RecordedRun, folder: Path) -> ImageRecord:
    """Observations hold only for the build, the mode and the files that they were made with."""
    settings, info = workspace.settings.subject, run.build_info
    if not (isinstance(settings, PlexCleanerSettings) and image_named(settings)):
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
        reference=info.image,
        id=info.image_id,
        repo_digest=info.repo_digest,
        version=info.version,
        created=info.image_created,
    )


def _match_samples(workspace: Workspace, run: RecordedRun) -> dict[str, str]:
    readable = workspace.sample_digests.of
    finder = NameFinder(readable)
    # By the whole path only: a file of the same name elsewhere is another file.
    found = {recorded: finder.find_path(recorded) for recorded in run.observations}
    return {recorded: names[0] for recorded, names in found.items() if len(names) == 1}


def _report_doubts(workspace: Workspace, run: RecordedRun, names: dict[str, str]) -> None:
    note = workspace.journal.note
    for recorded, why in run.incomplete.items():
        note(f"{recorded}: not imported: {why}")
    if strangers := len(run.observations) - len(names):
        note(f"{strangers:,} of the run's files are not samples here, and were left out.")
    ran = run.build_info.run_timestamp if run.build_info else None
    paths = (workspace.layout.full / name for name in names.values())
    if newer := sum(path.stat().st_mtime > ran.timestamp() for path in paths) if ran else 0:
        note(
            f"{newer:,} of the samples were written after the run. If more than a copy changed "
            "them, `doit forget catalog:full` has the subject run on all samples again."
        )
