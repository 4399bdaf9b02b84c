"""`doit twin` generates a public twin of each sample, or with `:PATH` of one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import Message, counted
from corpus_tasks.model.twin_names import RECIPE_SUFFIX
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import size
from corpus_tasks.stages.stage import Stale
from corpus_tasks.stages.twin_records import TwinRecord
from corpus_tasks.stages.twins import Twins
from corpus_tasks.tasks import catalog_full
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    sample: tuple[str, ...] = option("Work on this sample only; may be repeated.", (), value="PATH")


def prepare(session: Session, options: Options) -> None:
    _chosen(session, options)  # A typo is caught before hours of cataloguing.


def run(session: Session, options: Options) -> None:
    _update(session, _chosen(session, options))


def build(session: Session, names: Collection[str]) -> None:
    session.corpus.catalog(*names)
    _update(session, names)


def items(session: Session) -> list[str]:
    return catalog_full.items(session)


def find(session: Session, typed: str) -> str:
    """Return the sample that has this path, or whose twin or recipe has this name."""
    twin, records = typed.removeprefix("twins/").removesuffix(RECIPE_SUFFIX), session.clips.twins
    for name in items(session):
        if twin and records.last_twin(name) == twin:
            return name
    if twin in records.folder.files:
        raise WrongCall(f"twins/{twin} stands for no sample here, so no task makes it.")
    return catalog_full.find(session, typed)


def target(session: Session, name: str) -> str:
    twin = session.clips.twins.last_twin(name)
    return f"twins/{twin}" if twin else ""


def due(session: Session, options: Options) -> list[Stale]:
    only = _chosen(session, options) or None
    return Twins(session.clips).stale(only) if session.catalog.has_samples() else []


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    return Twins(session.clips).clean(only)


def _chosen(session: Session, options: Options) -> list[str]:
    return [catalog_full.find(session, typed) for typed in options.sample]


def _update(session: Session, only: Collection[str]) -> None:
    stage = Twins(session.clips)
    before = {name: stage.records.last_twin(name) for name in only or items(session)}
    stage.update(only)
    if not items(session) or session.catalog.is_refused:
        return
    records = {name: record for name in items(session) if (record := stage.records.current(name))}
    session.terminal.table(_table(session, {n: r for n, r in records.items() if n in stage.made}))
    for name in filter(records.__contains__, before):
        _explain(session, name, records[name], before[name])
    _sum_up(session, records)


def _table(session: Session, records: Mapping[str, TwinRecord]) -> Table:
    files = session.clips.twins.folder.files
    rows = [
        (name, record.twin, size(files[record.twin].size), record.grade)
        for name, record in records.items()
        if record.twin
    ]
    return Table(("Sample", "Twin", "Size", "Outcome"), rows, numbers=frozenset({2}))


def _explain(session: Session, name: str, record: TwinRecord, before: str) -> None:
    if record.reason:
        session.journal.remind(Message("{name}: no twin: {why}", name=name, why=record.reason))
    if before != record.twin and before in session.clips.twins.folder.files:
        session.note(
            f"{name}: twins/{before} no longer stands for it, and stays. `doit check` shows "
            "whether the build has changed on it."
        )


def _sum_up(session: Session, records: Mapping[str, TwinRecord]) -> None:
    files, samples = session.clips.twins.folder.files, len(items(session))
    used = [record.twin for record in records.values() if record.twin]
    total = size(sum(files[name].size for name in {*used}))
    others = len(files) - len({*used})
    session.summary = (
        f"twins for {len(used):,} of {counted(samples, 'sample')} ({100 * len(used) // samples}%), "
        f"{total} in {counted(len({*used}), 'file')}"
        + (f"; twins/ holds {others:,} more" if others else "")
    )
    session.next_step = "`doit accept` pins the twins; then commit twins/." if used else ""
