"""Which of a host build's cached runs are trusted.

A host subject also rests on modules, libraries and wrappers that its build's id cannot list. When
it is seen to depart from its cached runs, it starts a new generation, under which nothing is cached
yet. The record lies with the raw outputs, so that it cannot be lost while they are kept.
"""

from pathlib import Path
from typing import NamedTuple

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.memory import Memory
from corpus_tasks.model.layout import Layout


class Generations(NamedTuple):
    trusted: str = ""  # the first has no name
    previous: str | None = None


def generations_of(build_id: str, memory: Memory) -> Generations:
    """Return a build's generations. A damaged record names one under which nothing is cached."""
    if (content := memory.read(_record(build_id, memory))) is None:
        return Generations()
    match content.decode(errors="replace").split("\n"):
        case [trusted, previous, ""]:
            return Generations(trusted, previous)
    return Generations(hash_bytes(content)[:16])


def trust(build_id: str, memory: Memory, generation: str, in_place_of: str) -> None:
    """Make `generation` the trusted one."""
    record = _record(build_id, memory)
    write_atomically(record, f"{generation}\n{in_place_of}\n".encode())
    memory.survey.refresh(record)


def _record(build_id: str, memory: Memory) -> Path:
    return Layout(memory.root).raw_cache / "generations" / build_id
