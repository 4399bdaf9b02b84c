"""Writes and copies files so that a crash never leaves half of one."""

import contextlib
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

# Short and fixed in length, because the file's own name may leave no room for a suffix.
PARTIAL_PREFIX = ".corpus-partial-"
_FICLONE = 0x40049409


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `target`, whole and durable, if the block succeeds.

    A link at `target` is replaced, never written through.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(PARTIAL_PREFIX + os.urandom(8).hex())
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def is_partial(path: Path) -> bool:
    """Return whether `replacing` made this name."""
    return bool(re.fullmatch(re.escape(PARTIAL_PREFIX) + "[0-9a-f]{16}", path.name))


def write_atomically(target: Path, content: bytes) -> None:
    with replacing(target) as partial:
        partial.write_bytes(content)


def clone(source: Path, target: Path) -> bool:
    """Make `target` a new, independent copy, and return whether it is a reflink."""
    with source.open("rb") as reader, target.open("xb") as writer, contextlib.suppress(OSError):
        fcntl.ioctl(writer, _FICLONE, reader.fileno())
        return True
    shutil.copyfile(source, target)
    return False


def remove_tree(folder: Path) -> None:
    """Remove scratch, also where a subject took its permissions away. Links are not followed."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and not folder.is_symlink():
        for parent, children, _ in os.walk(folder):
            for path in (Path(parent), *(Path(parent, child) for child in children)):
                if not path.is_symlink():
                    with contextlib.suppress(OSError):
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    folder = parent / os.urandom(6).hex()
    folder.mkdir(parents=True, mode=0o700)
    try:
        yield folder
    finally:
        remove_tree(folder)
