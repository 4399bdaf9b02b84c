"""`doit compare [BEFORE] [AFTER]` says how two runs differ."""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.report.comparison import in_short, show_comparison
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    run: tuple[Path, ...] = argument(
        "Up to two: a folder, a name or version in runs/, or `baseline`.", ()
    )
    all: bool = option("Show each file's changed wording, and cut no list short.", False)


def run(session: Session, options: Options) -> None:
    session.next_step = ""
    comparison = session.corpus.compare(*options.run)
    session.note(f"Before: {comparison.before}\nAfter:  {comparison.after}")
    show_comparison(session.terminal, comparison, whole=options.all)
    session.note(f"\n{in_short(comparison)}")
    if comparison.wording and not options.all:
        session.note("--all shows the wording for each file.")
