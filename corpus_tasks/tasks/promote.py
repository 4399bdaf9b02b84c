"""`doit promote` makes another build the reference build."""

from dataclasses import dataclass

from corpus_tasks.check.accepting import everything
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.engine.executor import cores
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import counted
from corpus_tasks.report.words import duration
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.tasks.accept import accept, roll_back
from corpus_tasks.tasks.options import BuildOptions, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True)
class Options(BuildOptions):
    rollback: bool = option("Go back to the reference build before, and to its baseline.", False)


def run(session: Session, options: Options) -> None:
    builds = session.workspace.builds
    if not builds.settings.image_name:
        raise CorpusError(
            "a subject on the host cannot be pinned: both builds are whatever is installed. "
            "Use `doit accept`, or set `image` in corpus.toml."
        )
    if options.rollback and not (builds.pin and builds.pin.previous):
        raise CorpusError("corpus.lock names no earlier build, so there is nothing to go back to.")
    if options.rollback and builds.pin:
        wanted = builds.spec(builds.pin.previous)
    else:
        wanted = builds.under_test(options.choice())
    assert wanted.image, "the settings name an image"
    # The baseline goes first: a build that cannot be accepted must not become the reference.
    if not _move_baseline(session, wanted, options.rollback):
        return
    if builds.reference_is_known and wanted.build.id == builds.reference.build.id:
        session.note(f"{wanted.build.described()} is the reference build already.")
        return
    builds.move_pin(wanted.image)
    session.note(_forecast(session))


def _move_baseline(session: Session, wanted: BuildSpec, rollback: bool) -> bool:
    corpus_files = CorpusFiles(session.workspace)
    stored = corpus_files.baselines.private
    if rollback and stored.current.is_by(wanted.build):
        return True
    if rollback and stored.previous and stored.previous.is_by(wanted.build):
        roll_back(session, corpus_files)
        return True
    if not (chosen := everything(corpus_files)).names:
        session.note("There is no clip or fixture to accept yet. After `doit`, run `doit accept`.")
        return True
    return accept(session, corpus_files, wanted, chosen)


def _forecast(session: Session) -> str:
    seconds = session.catalog.forecast()
    if not seconds:
        return "Every sample has been run with this build: the next `doit` runs none again."
    known = [each for each in seconds if each is not None]
    samples = counted(len(seconds), "sample")
    if not known:
        return f"The next `doit` runs {samples}. There is no earlier run to judge its length by."
    total = sum(known) * len(seconds) / len(known)
    wait = duration(max(total / cores(), *known))
    return f"The next `doit` runs {samples}: about {wait}, judging by the last full run."
