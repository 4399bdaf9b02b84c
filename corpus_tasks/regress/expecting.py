"""Reads from the workspace's catalogs what to expect of each file of a regression run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import BadFile
from corpus_tasks.model.catalog import Catalog, ClipEntry, Entry, EntryType, parse
from corpus_tasks.model.differences import difference
from corpus_tasks.model.layout import CATALOG
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import ONCE, Repeats, unstable_names
from corpus_tasks.snapshots.gathering import collections_of
from corpus_tasks.workspace.workspace import Workspace

# These may be runs on a whole film.
_MOST_RUNS = 12


@dataclass(frozen=True, slots=True)
class Expectations:
    """What the reference build does to each file, and where it is flaky."""

    seen: Mapping[tuple[str, str], Observation] = field(default_factory=dict)  # by name and hash
    flaky: Mapping[str, Repeats] = field(default_factory=dict)  # by name

    @classmethod
    def of(cls, workspace: Workspace, corpus: str) -> Self:
        if corpus not in ("full", "reduced"):
            public = _entries(
                workspace, Catalog[Entry], collections_of(workspace)[corpus] / CATALOG
            )
            return cls({(entry.file, entry.blake3): entry for entry in public})
        clips = _entries(workspace, Catalog[ClipEntry], workspace.reduced_catalog)
        flaky = {at.file: Repeats(_MOST_RUNS, unstable_names(at)) for at in clips if at.flaky}
        if corpus == "reduced":
            return cls({(clip.file, clip.clip_blake3): clip for clip in clips}, flaky)
        samples = _entries(workspace, Catalog[Entry], workspace.full_catalog)
        return cls({(entry.file, entry.blake3): entry for entry in samples}, flaky)

    def fits(self, name: str, file: HashedFile, seen: Observation) -> bool:
        """Return whether this is no surprise. Nothing is expected of a file without an entry."""
        before = self.seen.get((name, file.digest))
        return not (before and difference(before, seen))

    def repeats(self, name: str) -> Repeats:
        """Return the runs for a file: until all that came and went has done so again."""
        return self.flaky.get(name, ONCE)


def _entries(
    workspace: Workspace, model: type[Catalog[EntryType]], path: Path
) -> tuple[EntryType, ...]:
    with suppress(BadFile):  # `check` reports a catalog that is missing or damaged.
        return parse(model, workspace.file_cache.read(path) or b"", "").files
    return ()
