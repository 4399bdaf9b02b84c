"""`doit reduce` cuts and proves a clip of each sample, or with `:PATH` of one."""

from collections.abc import Collection
from dataclasses import dataclass

from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.report.clips import clip_table
from corpus_tasks.stages.clip_job import Purpose
from corpus_tasks.stages.stage import Stale
from corpus_tasks.tasks import catalog_full
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session
from corpus_tasks.tasks.status import sum_up


@dataclass(frozen=True, slots=True)
class Options:
    sample: tuple[str, ...] = option("Work on this sample only; may be repeated.", (), value="PATH")
    validate: bool = option("Prove the clips that are there, and write nothing.", False)
    shrink: bool = option("Search again, also where a clip passes or a sample is whole.", False)


def prepare(session: Session, options: Options) -> None:
    if options.validate and options.shrink:
        raise WrongCall("reduce: --validate writes nothing, and --shrink does. Choose one.")
    for typed in options.sample:
        session.workspace.samples.find(typed)  # A typo is caught before hours of cataloguing.


def run(session: Session, options: Options) -> None:
    purpose = Purpose.SHRINK if options.shrink else Purpose.BUILD
    purpose = Purpose.VALIDATE if options.validate else purpose
    session.corpus.reduce(*options.sample, purpose=purpose, catalog_first=False)
    _show(session, options)


def build(session: Session, names: Collection[str]) -> None:
    session.corpus.reduce(*names)
    _show(session, Options())


def items(session: Session) -> list[str]:
    return catalog_full.items(session)


def find(session: Session, typed: str) -> str:
    return catalog_full.find(session, typed)


def target(session: Session, name: str) -> str:
    return f"reduced/{name}"


def due(session: Session, options: Options) -> list[Stale]:
    only = [session.workspace.samples.find(typed) for typed in options.sample] or None
    return session.clips.stale(only) if session.catalog.has_samples() else []


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    workspace = session.workspace
    return session.clips.clean(only) + workspace.writer.remove_own(
        [] if only else [workspace.reduced_catalog]
    )


def _show(session: Session, options: Options) -> None:
    entries = [entry for _, entry in sorted(session.clips.worked_on.items())]
    session.terminal.table(clip_table(entries))
    for entry in entries:
        for remark in filter(None, (entry.reason and f"kept whole: {entry.reason}", *entry.notes)):
            session.note(f"{entry.file}: {remark}")
    if options.validate:
        _conclude_validation(session)
        return
    sum_up(session, with_clips=True)
    whole = any(entry.decision == "kept-full" for entry in entries)
    session.next_step = (
        "`doit explain PATH` shows why a sample was kept whole."
        if whole
        else "`doit accept` pins today's behaviour, for `doit check`; `doit report` shows it all."
    )


def _conclude_validation(session: Session) -> None:
    present, entries = session.clips.on_disk.of, session.clips.worked_on
    missing = entries.keys() - present.keys()
    failing = {}
    for name in entries.keys() - missing:
        recorded = session.clips.previous(name)
        if {*entries[name].flaky} - {*(recorded.flaky if recorded else ())}:
            failing[name] = "the subject is flaky on it, or has changed"
        elif present[name] != entries[name].clip_blake3:
            failing[name] = "`doit reduce` would replace it"
    for name, why in sorted(failing.items()):
        session.note(f"reduced/{name} is not a proven clip: {why}.")
    session.verdict_failed |= bool(failing)
    session.summary, session.next_step = "", ""
    session.note(
        f"Nothing was written. {counted(len(entries) - len(missing) - len(failing), 'clip')} "
        f"proved, {len(failing):,} failed, {len(missing):,} not made yet."
    )
