"""`doit status` says what is up to date and what is due."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.errors import WrongCall, did_you_mean
from corpus_tasks.messages import counted
from corpus_tasks.report.redaction import is_id, resolve_id
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import ratio, size
from corpus_tasks.tasks.options import argument
from corpus_tasks.tasks.registry import DEFAULT_TASKS, TASKS, with_needs
from corpus_tasks.tasks.session import Session

Row = tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class Options:
    task: tuple[str, ...] = argument(
        "Look at these tasks only; or an id from a CI log, to see its file.", ()
    )


def run(session: Session, options: Options) -> None:
    if any(map(is_id, options.task)):
        _resolve(session, options.task)
        return
    for word in options.task:
        if word not in TASKS:
            raise WrongCall(f"there is no task '{word}'. {did_you_mean(word, TASKS)}")
        session.note(f"{word}: {TASKS[word].summary}.")
    show(session, with_needs(options.task or DEFAULT_TASKS))


def show(session: Session, tasks: Collection[str]) -> None:
    """Print what these tasks would make, and why."""
    workspace = session.workspace
    if not workspace.builds.reference_is_known:
        session.note("The next run pins the image that corpus.toml names, and runs every sample.")
        return
    rows: list[Row] = []
    if session.catalog.has_samples():
        rows += _catalog_rows(session) if "catalog:full" in tasks else []
        rows += _reduce_rows(session) if {"reduce", "twin"} & {*tasks} else []
        rows += _twin_rows(session) if "twin" in tasks else []
    if rows:
        session.terminal.table(Table(("Would", "File", "Because"), rows))
    else:
        sum_up(session, with_clips="reduce" in tasks)


def _resolve(session: Session, ids: tuple[str, ...]) -> None:
    for word in ids:
        if not (name := resolve_id(session.workspace, word)):
            raise WrongCall(
                f"no file here has the id {word}. Ask where CI's baseline.json is kept."
            )
        session.note(f"{word}  {name}")


def _catalog_rows(session: Session) -> list[Row]:
    workspace, catalog = session.workspace, session.catalog
    rows = [("fail on", *each) for each in sorted(workspace.samples.digests.unreadable.items())]
    rows += [("catalog", stale.name, stale.why) for stale in catalog.stale()]
    rows += [("drop", name, "the sample is gone") for name in catalog.gone()]
    return rows or _lost(session, workspace.full_catalog)


def _reduce_rows(session: Session) -> list[Row]:
    clips = session.clips
    rows = [("reduce", stale.name, "after its entry") for stale in session.catalog.stale()]
    rows += [("reduce", stale.name, stale.why) for stale in clips.stale()]
    moves = clips.moves()
    rows += [("move", f"reduced/{old}", f"its sample is now {new}") for old, new in moves.items()]
    orphans = (name for name in clips.orphans() if name not in moves)
    rows += [("set aside", f"reduced/{name}", "its sample is gone") for name in orphans]
    return rows or _lost(session, session.workspace.reduced_catalog)


def _twin_rows(session: Session) -> list[Row]:
    from corpus_tasks.stages.twins import Twins

    rows = [("twin", stale.name, "after its entry") for stale in session.catalog.stale()]
    return rows + [("twin", stale.name, stale.why) for stale in Twins(session.clips).stale()]


def _lost(session: Session, catalog: Path) -> list[Row]:
    if session.workspace.writer.is_ours(catalog):
        return []
    why = "it is not as it was written" if catalog.exists() else "it is missing"
    return [("write", session.layout.shown(catalog), why)]


def sum_up(session: Session, *, with_clips: bool) -> None:
    """Set the line that sums up the workspace."""
    workspace, layout = session.workspace, session.layout
    others = workspace.samples.other_files
    skipped = f"; {counted(others, 'other file')} skipped" if others else ""
    if not workspace.samples.all_names:
        session.summary = f"no samples yet{skipped}. Put media files into {layout.full}/."
        return
    full, reduced = (
        session.workspace.file_cache.stats.tree(layout.full),
        session.workspace.file_cache.stats.tree(layout.reduced),
    )
    if with_clips:
        clipped = [name for name in workspace.samples.names if name in reduced.files]
        before, after = (sum(map(tree.size, clipped)) for tree in (full, reduced))
        waiting = len(workspace.samples.names) - len(clipped)
        sizes = f"{size(before)} reduced to {size(after)} ({ratio(before, after)})"
        sizes += f", {waiting:,} not reduced yet" if waiting else ""
    else:
        sizes = size(sum(map(full.size, workspace.samples.names)))
    build = workspace.builds.reference.build.described()
    session.summary = (
        f"{counted(len(workspace.samples.names), 'sample')}, {sizes}{skipped}; {build}"
    )
