"""`doit snapshot` freezes the corpus as it is."""

from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import counted
from corpus_tasks.report.words import size
from corpus_tasks.snapshots.snapshot_store import open_snapshot_store
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> None:
    workspace = session.workspace
    if session.journal.problems or session.verdict_failed or workspace.dry:
        raise CorpusError(
            "no snapshot was made, since catalogs and clips are not all proven and up to date. "
            "Mend what is named above, and run `doit snapshot` again."
        )
    if not any(map(workspace.samples.media_in, (session.layout.full, session.layout.synthetic))):
        raise CorpusError(f"there is nothing to freeze. Put media into {session.layout.full}/.")
    taken = open_snapshot_store(workspace).take()
    snapshot = taken.snapshot
    held = f"{counted(len(snapshot.files), 'file')}, {size(snapshot.size)}"
    held += f", as {snapshot.zfs}" if snapshot.zfs else ""
    session.summary = session.next_step = ""
    if taken.is_new:
        session.note(f"Made the snapshot {snapshot.name}: {held}.")
    else:
        session.note(f"Nothing has changed since the snapshot {snapshot.name}: {held}.")
