"""What the first bytes of a sample say about its container, and ffprobe does not."""

from pathlib import Path


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(64)


def is_webm(path: Path) -> bool:
    return b"webm" in first_bytes(path)
