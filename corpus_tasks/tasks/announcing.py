"""How `check` and `doctor` end: the verdict is shown, written, and turned into the exit code."""

from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.model.catalog import render
from corpus_tasks.model.layout import BASELINE, CATALOG, RULES
from corpus_tasks.model.verdict import Outcome, Verdict
from corpus_tasks.report.markdown import markdown
from corpus_tasks.report.verdict import conclusion, verdict_lines
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session

_ALSO_KEPT = (BASELINE, CATALOG, RULES, "dodo.py", "recipes.py", "snapshots")


@dataclass(frozen=True)
class VerdictOptions:
    json: Path | None = option("Write the verdict as JSON.", value="FILE")
    junit: Path | None = option("Write it as JUnit XML.", value="FILE")
    markdown: Path | None = option("Write it as a Markdown summary.", value="FILE")


def clear_verdict_files(session: Session, options: VerdictOptions) -> None:
    """For `before_lock`. If this run dies, no earlier run's pass may be taken for its verdict."""
    layout = session.layout
    kept = [layout.full, layout.reduced, layout.synthetic, layout.set_aside]
    kept += [layout.settings, layout.pin, *(layout.root / name for name in _ALSO_KEPT)]
    for path in filter(None, (options.json, options.junit, options.markdown)):
        for place in kept:
            if any(Path(each).is_relative_to(realpath(place)) for each in (path, realpath(path))):
                raise WrongCall(
                    f"a verdict cannot go into {layout.shown(place)}. Put it elsewhere."
                )
        if _is_plain(path):
            path.unlink(missing_ok=True)


def announce(session: Session, verdict: Verdict, options: VerdictOptions) -> None:
    """A failed check exits 1. Otherwise one that could not tell exits 2, by raising."""
    session.summary = session.next_step = ""
    for line in verdict_lines(verdict):
        session.note(line)
    public = verdict.reworded(session.terminal.censor)
    if options.json:
        _write(options.json, render(public))
    if options.junit:
        from corpus_tasks.report.junit import junit

        _write(options.junit, junit(public))
    if options.markdown:
        _write(options.markdown, markdown(public))
    session.note(conclusion(verdict))
    if verdict.named(Outcome.FAIL):
        session.verdict_failed = True
    elif verdict.checks_failed:
        raise CorpusError(f"{verdict.task} could not tell. Mend what it names, and run it again.")


def _write(path: Path, content: bytes) -> None:
    if _is_plain(path):
        write_atomically(path, content)
    else:
        path.write_bytes(content)


def _is_plain(path: Path) -> bool:
    """False for /dev/stdout or a pipe, which must be written to rather than replaced."""
    return not path.is_symlink() and (path.is_file() or not path.exists())
