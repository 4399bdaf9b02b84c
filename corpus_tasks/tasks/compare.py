"""`doit compare [BEFORE] [AFTER]` says how two runs differ."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.check.history import is_run
from corpus_tasks.errors import WrongCall
from corpus_tasks.report.comparison import comparison_json, in_short, show_comparison
from corpus_tasks.tasks.announcing import clear_result_files, write_result
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    run: tuple[Path, ...] = argument(
        "Up to two: a folder, a name or version in runs/, or `baseline`.", ()
    )
    all: bool = option("Show each file's changed wording, and cut no list short.", False)
    json: Path | None = option("Also write all of it as JSON.", value="FILE")


def before_lock(session: Session, options: Options) -> None:
    if (path := options.json) and path.exists() and is_run(path.resolve().parent):
        raise WrongCall(f"{session.layout.shown(path)} is part of a run. Name another file.")
    clear_result_files(session, [path])


def run(session: Session, options: Options) -> None:
    session.next_step = ""
    comparison = session.corpus.compare(*options.run)
    session.note(f"Before: {comparison.before}\nAfter:  {comparison.after}")
    show_comparison(session.terminal, comparison, whole=options.all)
    session.note(f"\n{in_short(comparison)}")
    if comparison.wording and not options.all:
        session.note("--all shows the wording for each file.")
    if options.json:
        write_result(options.json, comparison_json(comparison), is_private=True)
