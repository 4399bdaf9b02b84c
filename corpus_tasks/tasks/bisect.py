"""`doit bisect OLD NEW` names the first build that changed a sample's behaviour."""

from dataclasses import dataclass

from corpus_tasks.check.bisecting.bisection import Bisection
from corpus_tasks.check.bisecting.candidates import builds_to_search
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.parts import find_among, parts_of
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import counted
from corpus_tasks.report.bisection import bisection_lines
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    builds: tuple[str, ...] = argument(
        "The old and the new tag, or all the tags, images or settings files in their order.", ()
    )
    sample: tuple[str, ...] = option(
        "Search for this file only; may be repeated.", (), value="PATH"
    )
    repeat: int = option("Run each build this often, if findings may come and go.", 1, value="N")
    no_pull: bool = option("Ask no registry for its tags, and use the images that are here.", False)


def run(session: Session, options: Options) -> None:
    session.summary = session.next_step = ""
    corpus_files = CorpusFiles(session.workspace)
    files = _files(corpus_files, options.sample)
    words = builds_to_search(session.workspace.builds, options.builds, no_pull=options.no_pull)
    session.note(f"Searching {counted(len(words), 'build')}: {', '.join(words)}")
    bisection = Bisection(corpus_files, words, options.no_pull, options.repeat)
    answers = bisection.answers(files, ends_first=not options.sample)
    for line in bisection_lines(words, answers):
        session.note(line)
    if unsure := sum(bool(answer.skipped) for answer in answers.values()):
        raise CorpusError(
            f"a build that was skipped leaves the answer open for {counted(unsure, 'file')}."
        )


def _files(corpus_files: CorpusFiles, typed: tuple[str, ...]) -> dict[str, HashedFile]:
    """Return the named files or all, each as it was accepted where that is still here."""
    workspace, parts = corpus_files.workspace, parts_of(corpus_files)
    known = {name for part in parts for name in (*part.names(), *part.runnable())}
    named = {find_among(workspace, each, known.union(workspace.samples.names)) for each in typed}
    wanted, files = named or known, dict[str, HashedFile]()
    for part in parts:
        # A clip that a broken build has cut since may lack what shows the change.
        files |= part.as_accepted(name for name in part.runnable() if name in wanted)
        files |= part.files([name for name in part.names() if name in wanted and name not in files])
    if lacking := sorted(named - files.keys()):
        raise CorpusError(f"{lacking[0]} has no clip here. Run `doit` first.")
    if not files:
        raise CorpusError("there is no clip, fixture or twin to search with. Run `doit` first.")
    return files
