"""Hashes the source that turns raw output into an observation.

A change to it rereads the cached outputs. The source itself is the key, since a version number is
easily forgotten. A test holds these lists against the code that really runs.
"""

from functools import cache
from pathlib import Path

from corpus_tasks.engine.hashing import hash_bytes

# Every kind of subject is read with these. A name without `.py` is a package.
SHARED = (
    "engine/hashing.py",
    "engine/raw.py",
    "engine/launcher.py",
    "media/inventory.py",
    "media/traits",
    "model/catalog.py",
    "model/codes.py",
    "model/observation.py",
    "model/outputs.py",
    "model/shapes.py",
    "model/traits.py",
    "model/value.py",
    "subjects/runner.py",
    "subjects/outputs.py",
)


def source_files(*names: str) -> list[Path]:
    """Return the modules that these names stand for."""
    places = (Path(__file__).parents[1] / name for name in names)
    return [file for at in places for file in (sorted(at.rglob("*.py")) if at.is_dir() else [at])]


@cache
def source_key(*names: str) -> str:
    """Return one hash of these modules and packages."""
    return hash_bytes(b"".join(file.read_bytes() for file in source_files(*names)))
