"""`doit synth` builds and proves each fixture, or with `:NAME` one."""

from collections.abc import Collection
from dataclasses import dataclass

from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.model.catalog import Entry
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import size
from corpus_tasks.stages.fixture_entries import FixtureEntries, remove_fixtures
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.stages.stage import Stale
from corpus_tasks.tasks.options import argument, option
from corpus_tasks.tasks.session import Session

_MOST_EXPLORED = 10_000


@dataclass(frozen=True, slots=True)
class Options:
    names: tuple[str, ...] = argument("The fixtures to build; by default all of them.", ())
    size: str | None = option("The picture's size for this call: WIDTHxHEIGHT, or 4k.")
    seconds: int | None = option("The length for this call.")
    list: bool = option("List the fixtures, and build nothing.", False)
    explore: int | None = option(
        "Then try N combinations that the corpus lacks, and keep those with new findings.",
        value="N",
    )
    seed: int | None = option("Chooses the combinations for --explore; by default 0.")

    def __post_init__(self) -> None:
        if self.seed is not None and self.explore is None:
            raise WrongCall("synth: --seed needs --explore.")
        if self.explore is not None and (self.list or not 1 <= self.explore <= _MOST_EXPLORED):
            raise WrongCall(f"synth: --explore takes 1 to {_MOST_EXPLORED:,}, and no --list.")

    @property
    def only_reads(self) -> bool:
        return self.list


def prepare(session: Session, options: Options) -> None:
    session.workspace.file_cache.stats.tree(
        session.layout.synthetic
    )  # So that what a killed run left is cleared.


def run(session: Session, options: Options) -> None:
    fixtures = Fixtures(session.workspace, options.size, options.seconds)
    names = [fixtures.find(typed) for typed in options.names] or [*fixtures.known]
    if options.list:
        session.terminal.table(_listing(fixtures, names))
        return
    stage = FixtureEntries(fixtures)
    for shown in () if options.names else stage.remove_unknown():
        session.note(f"{shown} has no recipe any more: removed")
    _prove(session, fixtures, stage.synthesize(names))
    if options.explore:
        _explore(session, stage, options.explore, options.seed or 0)


def build(session: Session, names: Collection[str]) -> None:
    run(session, Options(names=tuple(names)))


def items(session: Session) -> list[str]:
    return [*session.fixtures.known]


def find(session: Session, typed: str) -> str:
    return session.fixtures.find(typed)


def target(session: Session, name: str) -> str:
    return session.layout.shown(session.fixtures.place(name))


def due(session: Session, options: Options) -> list[Stale]:
    fixtures = Fixtures(session.workspace, options.size, options.seconds)
    names = [fixtures.find(typed) for typed in options.names] or [*fixtures.known]
    return [] if options.list else FixtureEntries(fixtures).due(names)


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    places = [session.fixtures.place(name) for name in only]
    return (
        session.workspace.writer.remove_own(places) if only else remove_fixtures(session.workspace)
    )


def _explore(session: Session, stage: FixtureEntries, count: int, seed: int) -> None:
    from corpus_tasks.stages.exploring import Exploration

    samples = session.catalog
    samples.update()
    if samples.is_refused:
        return
    known = [*map(samples.entry, samples.current()), *stage.catalog().values()]
    exploration = Exploration(stage.fixtures, known)
    exploration.run(count, seed)
    for name, why in exploration.passed_over.items():
        session.note(f"{name} is not kept: it {why}")
    if kept := exploration.kept:
        FixtureEntries(Fixtures(session.workspace)).synthesize(kept)  # It reads recipes/ anew.
        rows = [(name, "; ".join(map(str, findings))) for name, findings in kept.items()]
        session.terminal.table(Table(("Kept in recipes/", "What is new"), rows))
    session.summary += f"; {counted(exploration.tried, 'combination')} tried, {len(kept):,} kept"
    session.next_step = (
        "`doit accept` pins the new fixtures. Commit recipes/." if kept else "try another --seed."
    )


def _listing(fixtures: Fixtures, names: list[str]) -> Table:
    present = set(fixtures.present())
    rows = [(name, "yes" * (name in present), fixtures.known[name].summary) for name in names]
    return Table(("Fixture", "Built", "What it holds"), rows)


def _prove(session: Session, fixtures: Fixtures, entries: dict[str, Entry]) -> None:
    kind = session.workspace.settings.subject.kind
    claimed = {name for name in entries if fixtures.has_expectation(name)}
    failed = {name: why for name in entries if (why := fixtures.mismatch(name, entries[name]))}
    proofs = dict.fromkeys(claimed, "proved") | dict.fromkeys(failed, "FAILED")
    rows = [
        (name, size(entry.size), proofs.get(name, "no expectation"), _findings(entry))
        for name, entry in entries.items()
    ]
    session.terminal.table(Table(("Fixture", "Size", "Proof", "Observed"), rows, frozenset({1})))
    for name, why in failed.items():
        session.note(f"{name} fails its proof under {kind}: {why}.")
    session.verdict_failed |= bool(failed)
    counts = {
        "proved": len(claimed) - len(failed),
        "failed": len(failed),
        f"with no expectation under this {kind} setup": len(entries) - len(claimed),
    }
    outcomes = (f"{count:,} {outcome}" for outcome, count in counts.items() if count)
    session.summary = ", ".join((counted(len(entries), "fixture"), *outcomes))
    session.next_step = "" if failed else "`doit audit` says which gaps in the corpus they fill."


def _findings(entry: Entry) -> str:
    failure = [f"{entry.failed_operation} failed"] if entry.failed_operation else []
    return ", ".join((*entry.state, *failure, *entry.detections, *entry.decode_subtypes))
