"""`doit schemas` writes the JSON Schemas of the workspace's files."""

from corpus_tasks.tasks.session import Session
from corpus_tasks.workspace.schemas import write_schemas


def run(session: Session, options: object) -> None:
    for path in write_schemas(session.layout.schemas):
        session.note(f"Wrote {session.layout.shown(path)}")
