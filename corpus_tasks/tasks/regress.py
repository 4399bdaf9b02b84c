"""`doit regress` runs the build under test on a snapshot, and keeps the run."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from corpus_tasks.check.missed import Missed, missed_by_clips
from corpus_tasks.engine.executor import cores
from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import counted
from corpus_tasks.plexcleaner.plugins import SOURCE, PluginBuilder
from corpus_tasks.plexcleaner.release_run import ReleaseRunner
from corpus_tasks.regress.folder import DraftRunFolder
from corpus_tasks.regress.passes import PROCESSED, CollectionRunner
from corpus_tasks.regress.running import Corpus, Finished, Regression
from corpus_tasks.report.words import duration
from corpus_tasks.snapshots.gathering import collections_of
from corpus_tasks.snapshots.snapshot_store import open_snapshot_store
from corpus_tasks.tasks.options import BuildOptions, option
from corpus_tasks.tasks.session import Session

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Options(BuildOptions):
    corpus: Corpus = option("The collection; by default full.", "full", choices=get_args(Corpus))
    mode: str | None = option("PlexCleaner's mode, for this call.", choices=("quick", "full"))
    snapshot: str | None = option("Use this snapshot, not the newest.", value="NAME")
    sample: tuple[str, ...] = option("Run only this file. May be repeated.", (), value="PATH")
    fresh: bool = option("Run every file, even where an image's run is cached.", False)
    together: bool = option("Give PlexCleaner all the files in one run, on every core.", False)
    plugin: tuple[Path, ...] = option(
        "Then run this plugin: a .dll, or an example to build. May be repeated.",
        (),
        value="DLL|NAME",
    )
    source: str = option("Build examples from this git clone or URL.", SOURCE, value="REPOSITORY")
    keep: bool = option("Leave the processed files in the run's folder.", False)


def run(session: Session, options: Options) -> None:
    workspace = session.workspace
    kind = workspace.settings.subject.kind
    if kind != "plexcleaner" and (options.together or options.plugin):
        flag = "--together" if options.together else "--plugin"
        raise WrongCall(f"{flag} is for PlexCleaner, and the subject is {kind}. Leave it out.")
    collection = collections_of(workspace)[options.corpus]
    snapshot = open_snapshot_store(workspace).find(options.snapshot, holding=collection)
    spec = workspace.builds.under_test(options.choice(options.mode))
    source, fresh = (options.source, spec.build.version), options.fresh or workspace.always
    plugins = PluginBuilder(*source, session.layout.root, workspace.scratch.folder).plugins(
        options.plugin
    )

    def passes_for(draft: DraftRunFolder) -> CollectionRunner:
        if not (options.together or plugins):
            return CollectionRunner(workspace, spec, draft, options.keep, fresh)
        threads = cores() if options.together else None
        return ReleaseRunner(workspace, spec, draft, options.keep, fresh, plugins, threads)

    finished = Regression(
        workspace, spec, snapshot, options.corpus, passes_for, options.sample
    ).run()
    _tell_of_plugins(session, finished)
    _tell_of_writes(session, finished)
    _tell_of_missed(session, missed_by_clips(workspace, spec, finished.run))
    _conclude(session, finished)


def _tell_of_plugins(session: Session, finished: Finished) -> None:
    for plugin in finished.run.plugins:
        if plugin.failure:
            session.verdict_failed = True
            session.note(f"The plugin {plugin.name} FAILED: {plugin.failure}")
        else:
            failed = counted(len(plugin.failed_files), "file")
            session.note(f"The plugin {plugin.name} ran, and reported a failure on {failed}.")


def _tell_of_missed(session: Session, found: Iterable[Missed]) -> None:
    for missed in found:
        cure = (
            "The next `doit reduce` proves its clip under both builds."
            if missed.is_recorded
            else "Give it a `regions` rule that holds the cause, and run `doit reduce`."
        )
        session.note(f"{missed.name}: its clip would have missed this: {missed.change}. {cure}")


def _tell_of_writes(session: Session, finished: Finished) -> None:
    written = finished.written
    session.note(
        f"Writes to the collection: {len(written):,} ({finished.watched:,} files watched)."
    )
    for name in written[:_NAMES_SHOWN]:
        session.note(f"  {name} changed during the run")
    if written:
        session.verdict_failed = True
        session.note(
            "If that was not you, the subject reaches outside its copy. Run it in an image."
        )


def _conclude(session: Session, finished: Finished) -> None:
    run, folder = finished.run, session.layout.shown(finished.folder)
    failed = sum(not entry.result for entry in run.files)
    unfinished = f", {len(run.incomplete):,} not finished" if run.incomplete else ""
    session.summary, session.next_step = "", "`doit compare` shows what differs."
    if (finished.folder / PROCESSED).exists():
        session.note(f"The processed files are in {folder}/{PROCESSED}/.")
    session.note(
        f"Wrote {folder}/ after {duration(run.seconds)}: {counted(len(run.files), 'file')} of "
        f"{run.corpus}/ in the snapshot {run.snapshot}, {failed:,} failing{unfinished}."
    )
