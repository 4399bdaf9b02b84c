"""Finds the sidecars of a file: those beside it that a subject needs too, such as film.en.srt."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from corpus_tasks.engine.hashed_file import HashedFile, stem_of


class SidecarNames:
    """The relative paths that fit the `sidecars` setting, by the files that they may belong to."""

    def __init__(self, fitting: Iterable[str]) -> None:
        self.fitting = frozenset(fitting)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.fitting):
            for end in range(name.rfind("/") + 2, len(name)):
                if name[end] == ".":
                    self._by_stem[name[:end]].append(name)

    def of(self, name: str) -> list[str]:
        """Return the paths that start with this file's stem and a dot. A sidecar has none."""
        return [] if name in self.fitting else self._by_stem.get(stem_of(name), [])

    def of_all(self, names: Iterable[str]) -> set[str]:
        return {sidecar for name in names for sidecar in self.of(name)} if self.fitting else set()

    def attached(self, file: HashedFile, name: str, files: Mapping[str, HashedFile]) -> HashedFile:
        """Return the file with the sidecars of this path, which `files` must hold."""
        start = len(stem_of(name))
        return replace(
            file, sidecars=tuple(replace(files[at], name=at[start:]) for at in self.of(name))
        )
