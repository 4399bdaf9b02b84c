"""Computes blake3 hashes of files and keys, and the stat signatures that show a change."""

import json
import os
import time
from pathlib import Path

from blake3 import blake3

from corpus_tasks.engine.supervision import refuse_if_stopping
from corpus_tasks.errors import Incomplete

# Files are read, since a mapped file that shrinks kills the process. This size fits the CPU cache.
_CHUNK = 1 << 18


def key_of(*parts: object) -> str:
    """Return one key for any values that JSON can hold."""
    return hash_bytes(json.dumps(parts, sort_keys=True).encode())


def hash_bytes(content: bytes) -> str:
    return blake3(content).hexdigest()


def hash_file(path: Path) -> str:
    hasher = blake3()
    buffer = memoryview(bytearray(_CHUNK))
    with path.open("rb", buffering=0) as stream:
        while count := stream.readinto(buffer):
            hasher.update(buffer[:count])
            refuse_if_stopping()
    return hasher.hexdigest()


def signature(stat: os.stat_result) -> str:
    """Return a string that changes whenever the content may have, as no program can reset ctime."""
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"


def settle(stat: os.stat_result) -> None:
    """Wait out the file system's clock tick, within which a second write would go unseen."""
    coarse = stat.st_ctime_ns % 10**9 == 0
    tick = 2.0 if coarse else 0.011
    if 0 < (remaining := stat.st_ctime + tick - time.time()) <= tick:
        time.sleep(remaining)


def require_unchanged(path: Path, before: str) -> None:
    """Raise `Incomplete` if the file's signature is no longer `before`.

    The file is opened, since only that makes a network mount ask its server.
    """
    try:
        with path.open("rb", buffering=0) as stream:
            now = signature(os.fstat(stream.fileno()))
    except FileNotFoundError:
        raise Incomplete("it was removed while it was being read. Run again.") from None
    if now != before:
        raise Incomplete("it changed while it was being read. Run again once it is complete.")
