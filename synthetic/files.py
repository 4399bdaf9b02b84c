"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write, which becomes `target` if the block succeeds."""
    # Not derived from the target's name, which may leave no room for a suffix.
    draft = target.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
