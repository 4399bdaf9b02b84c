"""How `check` and `doctor` end: the verdict is shown, written, and turned into the exit code."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from os.path import realpath
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.messages import Message
from corpus_tasks.model.catalog import render
from corpus_tasks.model.layout import BASELINE, CATALOG, RULES
from corpus_tasks.model.verdict import Outcome, Verdict
from corpus_tasks.report.markdown import markdown
from corpus_tasks.report.redaction import Redactor
from corpus_tasks.report.terminal import Terminal
from corpus_tasks.report.verdict import conclusion, verdict_lines
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session

_ALSO_KEPT = (BASELINE, CATALOG, RULES, "dodo.py", "recipes.py", "recipes", "snapshots")
_HIDDEN = "(a line that may name a private file is hidden)"
_ABOUT_IDS = Message(
    "With CI set, private words are shown as ids. Where the samples are, `doit status ID` gives "
    "the name, and the same call without CI gives every word."
)


@dataclass(frozen=True)
class VerdictOptions:
    json: Path | None = option("Write the verdict as JSON.", value="FILE")
    junit: Path | None = option("Write it as JUnit XML.", value="FILE")
    markdown: Path | None = option("Write it as a Markdown summary.", value="FILE")


def clear_verdict_files(session: Session, options: VerdictOptions) -> None:
    """Remove old verdict files, so that no earlier pass is taken for this run's if it dies."""
    clear_result_files(session, (options.json, options.junit, options.markdown))


def clear_result_files(session: Session, paths: Iterable[Path | None]) -> None:
    """Remove the files that a user has named for results, unless they are where data is kept."""
    layout = session.layout
    kept = [layout.full, layout.reduced, layout.synthetic, layout.twins, layout.set_aside]
    kept += [layout.settings, layout.pin, *(layout.root / name for name in _ALSO_KEPT)]
    for path in filter(None, paths):
        for place in kept:
            if any(Path(each).is_relative_to(realpath(place)) for each in (path, realpath(path))):
                raise WrongCall(f"a result cannot go into {layout.shown(place)}. Put it elsewhere.")
        if _is_plain(path):
            path.unlink(missing_ok=True)


def announce(
    session: Session, verdict: Verdict, options: VerdictOptions, *, names_files: bool
) -> None:
    """Show and write a verdict. A failed check exits 1, and else one that could not tell exits 2.

    `names_files` says that the workspace has private files, which the verdict may name.
    """
    session.summary = session.next_step = ""
    shown = verdict.reworded(partial(_shown, session.terminal))
    for line in verdict_lines(shown):
        session.note(Message(line))
    is_private = not hides_names(session) and names_files
    if options.json:
        write_result(options.json, render(shown), is_private)
    if options.junit:
        from corpus_tasks.report.junit import junit

        write_result(options.junit, junit(shown), is_private)
    if options.markdown:
        write_result(options.markdown, markdown(shown), is_private)
    if hides_names(session) and verdict.checks_failed:
        session.note(_ABOUT_IDS)
    session.note(Message(conclusion(verdict)))
    if verdict.named(Outcome.FAIL):
        session.verdict_failed = True
    elif verdict.checks_failed:
        raise CorpusError(
            Message(f"{verdict.task} could not tell. Mend what it names, and run it again.")
        )


def hides_names(session: Session) -> bool:
    return isinstance(session.terminal.redact, Redactor)


def _shown(terminal: Terminal, text: str) -> str:
    shown = terminal.redact(text)
    return _HIDDEN if shown is None else shown


def write_result(path: Path, content: bytes, is_private: bool) -> None:
    """Write a file that a user has named, and keep it out of git if it may name private files."""
    if is_private and (_is_plain(path) or path.is_file()):
        keep_out_of_git(path)
    if _is_plain(path):
        write_atomically(path, content)
    else:
        path.write_bytes(content)


def _is_plain(path: Path) -> bool:
    """Return whether it is a plain file. /dev/stdout or a pipe is written to, not replaced."""
    return not path.is_symlink() and (path.is_file() or not path.exists())
