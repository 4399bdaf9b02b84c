"""`doit schemas`"""

from pathlib import Path
from typing import TYPE_CHECKING

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.model.schemas import FOLDER, schema_files

if TYPE_CHECKING:
    from corpus_tasks.tasks.session import Session


def run(session: "Session", options: object) -> None:
    for path in write_schemas(session.layout.root / FOLDER):
        session.note(f"Wrote {session.layout.shown(path)}")


def write_schemas(folder: Path) -> list[Path]:
    files = {folder / name: content for name, content in schema_files()}
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)
