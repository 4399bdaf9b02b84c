"""Records which of a host build's cached runs are trusted.

A host subject also depends on modules, libraries and wrappers that its build's id cannot list. When
it is seen to depart from its cached runs, it starts a new generation, under which nothing is cached
yet. The record lies with the raw outputs, so that it cannot be lost while they are kept.
"""

from pathlib import Path
from typing import NamedTuple

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.model.layout import Layout


class Generations(NamedTuple):
    """The names of a build's trusted generation, and of the one that it replaced."""

    trusted: str = ""  # the first has no name
    previous: str | None = None


def generations_of(build_id: str, file_cache: FileCache) -> Generations:
    """Return a build's generations. A damaged record names one under which nothing is cached."""
    if (content := file_cache.read(_record(build_id, file_cache))) is None:
        return Generations()
    match content.decode(errors="replace").split("\n"):
        case [trusted, previous, ""]:
            return Generations(trusted, previous)
    return Generations(hash_bytes(content)[:16])


def trust(build_id: str, file_cache: FileCache, generation: str, in_place_of: str) -> None:
    """Make `generation` the trusted one."""
    record = _record(build_id, file_cache)
    write_atomically(record, f"{generation}\n{in_place_of}\n".encode())
    file_cache.stats.refresh(record)


def _record(build_id: str, file_cache: FileCache) -> Path:
    return Layout(file_cache.root).raw_cache / "generations" / build_id
