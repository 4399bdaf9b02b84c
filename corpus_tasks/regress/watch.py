"""Proves that a run wrote to no collection, by comparing every signature before and after.

A signature holds the ctime, which no program can put back, so no write can hide from it.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from corpus_tasks.engine.hashing import settle, signature
from corpus_tasks.engine.stat_index import Tree


class WriteDetector:
    """The signatures of some folders and files at one moment, to find later writes."""

    def __init__(self, folders: Mapping[str, Path], files: Mapping[str, Path]) -> None:
        """Record the signatures. Both mappings are keyed by the names to report them under."""
        self._folders, self._files = folders, files
        self._before = self._signatures()

    @property
    def count(self) -> int:
        return len(self._before)

    def written(self) -> list[str]:
        """Return the files that have been changed, added or removed since the watch began."""
        return sorted({name for name, _ in self._before.items() ^ self._signatures().items()})

    def _signatures(self) -> dict[str, str]:
        signatures = {}
        for name, path in self._paths():
            with suppress(OSError):
                settle(stat := path.stat())
                signatures[name] = signature(stat)
        return signatures

    def _paths(self) -> Iterator[tuple[str, Path]]:
        yield from self._files.items()
        for shown, folder in self._folders.items():
            yield from ((f"{shown}/{name}", folder / name) for name in Tree(folder).files)
