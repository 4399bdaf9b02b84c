"""`doit compare [BEFORE] [AFTER]`"""

from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.errors import CorpusError, WrongCall, did_you_mean
from corpus_tasks.model.comparison import Side
from corpus_tasks.report.comparison import in_short, show_comparison
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session
from corpus_tasks.verdicts.compare import compare
from corpus_tasks.verdicts.history import baseline_for, list_runs, read_side

_BASELINE = "baseline"


@dataclass(frozen=True, slots=True)
class Options:
    run: tuple[Path, ...] = argument(
        "Up to two: a folder, a name in runs/, or `baseline`. One is held against the baseline.", ()
    )
    all: bool = option("Show each file's changed wording, and cut no list short.", False)


def run(session: Session, options: Options) -> None:
    if len(options.run) > 2:
        raise WrongCall("compare takes two runs at most.")
    named = [_side(session, given) for given in options.run]
    if not (runs := [side for side in named if side]):
        runs = [_newest(session)]
    sides = named if len(named) == 2 and any(named) else [None, runs[0]]
    before, after = (side or _baseline(session, runs[0]) for side in sides)
    comparison = compare(before, after, session.workspace.settings.check.classes)
    session.note(f"Before: {before.label}\nAfter:  {after.label}")
    show_comparison(session.terminal, comparison, whole=options.all)
    session.note(f"\n{in_short(comparison)}")
    if comparison.wording and not options.all:
        session.note("--all shows the wording for each file.")


def _side(session: Session, given: Path) -> Side | None:
    """None stands for the baseline, of which the other side decides the part."""
    if given.is_dir():
        return read_side(given)
    if given.name == _BASELINE:
        return None
    runs = {each.path.name: each.path for each in list_runs(session.layout)}
    if given.name not in runs:
        hint = did_you_mean(given.name, [*runs, _BASELINE])
        raise WrongCall(f"there is no run {session.layout.shown(given)}. {hint}")
    return read_side(runs[given.name])


def _newest(session: Session) -> Side:
    if not (runs := list_runs(session.layout)):
        raise CorpusError("runs/ holds no run yet. `doit regress` makes one.")
    return read_side(runs[-1].path)


def _baseline(session: Session, other: Side) -> Side:
    if not (side := baseline_for(session.workspace, other)):
        raise CorpusError(
            f"there is no baseline for {other.label}. Run `doit accept`, or name two runs."
        )
    return side
