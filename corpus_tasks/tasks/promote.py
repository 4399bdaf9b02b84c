"""`doit promote`"""

from dataclasses import dataclass

from corpus_tasks.errors import CorpusError
from corpus_tasks.report.words import counted, duration
from corpus_tasks.subjects.kinds import image_named
from corpus_tasks.tasks.choice import BuildOptions
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session, cores


@dataclass(frozen=True)
class Options(BuildOptions):
    rollback: bool = option("Go back to the build that was the reference before.", False)


def run(session: Session, options: Options) -> None:
    builds = session.workspace.builds
    if not image_named(builds.settings):
        raise CorpusError(
            "a subject on the host cannot be pinned: both builds are whatever is installed. "
            "Use `doit accept`, or set `image` in corpus.toml."
        )
    if options.rollback and not (builds.pin and builds.pin.previous):
        raise CorpusError("corpus.lock names no earlier build, so there is nothing to go back to.")
    if options.rollback and builds.pin:
        wanted = builds.blueprint(builds.pin.previous)
    else:
        wanted = builds.under_test(options.choice())
    assert wanted.image, "the settings name an image"
    if builds.reference_is_known and wanted.build.id == builds.reference.build.id:
        session.note(f"{wanted.build.described()} is the reference build already.")
        return
    builds.move_pin(wanted.image)
    session.note(_forecast(session))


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
