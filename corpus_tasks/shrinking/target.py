"""Makes the one file that shrinking leaves behind. It never replaces a file that is there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus_tasks.engine.files import replacing
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.media.tools import require_tools


@contextmanager
def work_folder_for(target: Path) -> Iterator[Path]:
    """Check that the work can be done, and yield a folder for it that is removed afterwards."""
    _require_free(target)
    require_tools("ffmpeg", "ffprobe", "mkvmerge")
    target.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, since the temporary folder may be too small for a copy of a film.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".corpus-") as name:
        yield Path(name)


def deliver(clip: HashedFile, target: Path) -> None:
    with replacing(target) as partial_copy:
        clip.copy_to(partial_copy)
        _require_free(target)


def _require_free(target: Path) -> None:
    if os.path.lexists(target):
        raise CorpusError(f"{target} is there already. Remove it, or name another target.")
