"""`doit find WORD...` lists the samples whose findings and traits match every word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.model.matching import Word, words_in
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import size
from corpus_tasks.stages.finding import Searched, search
from corpus_tasks.tasks.options import argument
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    word: tuple[str, ...] = argument(
        "A trait or a word of a finding, such as hevc, 10bit, german or interlaced."
    )


def run(session: Session, options: Options) -> None:
    if not (words := words_in([*options.word])):
        raise WrongCall("find needs a word, as in `doit find hevc interlaced`.")
    session.summary = session.next_step = ""
    searched = search(session.workspace, words)
    rows = [
        (
            each.file,
            size(each.size),
            "; ".join(dict.fromkeys(by[each.file] for by in searched.reasons)),
        )
        for each in searched.matches
    ]
    session.terminal.table(Table(("Sample", "Size", "Because"), rows, frozenset({1})))
    session.note(f"Found {len(rows):,} of {counted(len(searched.entries), 'sample')}.")
    for line in _advice(searched, words) if searched.entries and not rows else ():
        session.note(line)
    whole = {each.file for each in searched.entries if each.traits}
    if unseen := {*session.workspace.samples.names} - whole:
        count = counted(len(unseen), "sample")
        session.note(f"The catalog is behind on {count}. `doit catalog:full` catches up.")


def _advice(searched: Searched, words: Sequence[Word]) -> Iterator[str]:
    """Yield how each word fared alone, and what to do next."""
    traits = {trait for entry in searched.entries for trait in entry.traits}
    for word, reasons in zip(words, searched.reasons, strict=True):
        # Only a slip of the keys is worth a hint. To difflib, "english" is close to "swedish".
        near = [] if reasons else get_close_matches(word.typed.lower(), traits, n=1, cutoff=0.8)
        hint = f" Did you mean '{near[0]}'?" if near else ""
        yield f"  '{word.typed}' is in {counted(len(reasons), 'sample')}.{hint}"
    fewer = "Try fewer words, or let" if len(words) > 1 else "Try another word, or let"
    yield f"{fewer} `doit scan DIR` find what your library has and the corpus lacks."
