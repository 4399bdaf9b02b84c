"""Copies files into and out of snapshots, checking the free space before and the hash after."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.errors import CorpusError

_FICLONE = 0x40049409
# Each file takes whole blocks, and a line in the manifest.
_OVERHEAD_BYTES = 4096
_MARGIN_BYTES = 1 << 20


class WrongBytes(CorpusError):
    """A copy does not have the hash that its source is known by."""

    def __init__(self, digest: str) -> None:
        super().__init__("its bytes do not match their hash. Check the disk.")
        self.digest = digest


def copy_exactly(file: HashedFile, target: Path) -> None:
    file.copy_to(target)
    require_digest(target, file.digest)


def require_digest(path: Path, expected: str) -> None:
    if (digest := hash_file(path)) != expected:
        raise WrongBytes(digest)


def require_room(folder: Path, files: Iterable[HashedFile]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    needed, free = _MARGIN_BYTES, shutil.disk_usage(folder).free
    shares_blocks: dict[int, bool] = {}
    for file in files:
        if (device := file.path.stat().st_dev) not in shares_blocks:
            shares_blocks[device] = _can_reflink(file.path, folder)
        needed += _OVERHEAD_BYTES + (0 if shares_blocks[device] else file.size)
    if needed > free:
        raise CorpusError(
            f"this needs {needed / 1e6:,.0f} MB in {folder}, which has {free / 1e6:,.0f} MB free. "
            "Nothing was written. Free some space, or use a roomier disk."
        )


def _can_reflink(source: Path, folder: Path) -> bool:
    with source.open("rb") as reader, tempfile.TemporaryFile(dir=folder) as writer:
        try:
            fcntl.ioctl(writer, _FICLONE, reader.fileno())
        except OSError:
            return False
    return True
