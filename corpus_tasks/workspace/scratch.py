"""A workspace's disposable folders, and the checks that no write or clearing reaches a sample."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine.files import PARTIAL_PREFIX, is_partial, remove_tree
from corpus_tasks.engine.raw import Handover, RawCache
from corpus_tasks.engine.stat_index import StatIndex
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import Layout


@dataclass
class Scratch:
    """The folders that every run leaves empty."""

    layout: Layout
    folder: Path  # this workspace's own, even where several share a scratch disk
    stats: StatIndex
    _is_tidy: bool = False
    _is_separate: bool = False

    @property
    def outbox(self) -> Path:
        """The folder for what jobs make, which a cluster's workers see too."""
        return self.layout.private / "outbox"

    @property
    def handover(self) -> Handover:
        """A cluster's finished subject runs, on their way into the cache."""
        return Handover(self.outbox / "raw")

    def tidy(self, *, samples_too: bool = True) -> None:
        """Check that it is safe to work here, and clear what a killed run left. Needs the lock."""
        require_separate_folders(self.layout, self.folder)
        if samples_too:
            self.require_separate()
        self._is_tidy = True
        self.clear()
        folders = (self.layout.root, self.layout.private, *self.layout.written_elsewhere)
        left = [path for folder in folders for path in folder.glob(f"{PARTIAL_PREFIX}*")]
        for tree in self.stats.trees.values():
            left += [tree.folder / name for name in tree.files if PARTIAL_PREFIX in name]
        for path in filter(is_partial, left):
            with suppress(OSError):  # A collection may be mounted read-only.
                path.unlink()
                self.stats.refresh(path)

    def clear(self) -> None:
        """Empty the folders, if `tidy` has found that to be safe."""
        if self._is_tidy:
            cache = RawCache(self.layout.raw_cache)
            cache.take_over(self.handover)
            for folder in (self.folder, cache.arriving, self.outbox):
                remove_tree(folder)

    def require_separate(self) -> None:
        """Raise if a write to a collection could reach a sample."""
        if not self._is_separate:
            require_separate_files(self.layout, self.folder, self.stats)
            self._is_separate = True


def require_separate_folders(layout: Layout, scratch: Path) -> None:
    """Raise if the real paths of scratch and the collections overlap, which is cheap to tell."""
    others = (layout.reduced, layout.synthetic, *layout.written_elsewhere, scratch)
    for collection in (layout.full, layout.reduced):
        one = Path(os.path.realpath(collection))
        for folder in others:
            other = Path(os.path.realpath(folder))
            if folder != collection and (one.is_relative_to(other) or other.is_relative_to(one)):
                pair = f"{layout.shown(folder)}/ and {collection.name}/"
                raise _refusal(f"{pair} are the same place, or one is inside the other")


def require_separate_files(layout: Layout, scratch: Path, stats: StatIndex) -> None:
    """Raise if a bind mount or a link inside a collection leads into another or into scratch."""
    samples = stats.tree(layout.full)
    for folder in (layout.reduced, layout.synthetic):
        if samples.folder_ids & stats.tree(folder).folder_ids:
            raise _refusal(f"{layout.shown(folder)}/ and full/ share a folder")
    # Nothing in set-aside/ is ever changed or removed.
    written = {layout.reduced, layout.synthetic, *layout.written_elsewhere, scratch}
    places = {f"{os.path.realpath(at)}/": at for at in sorted(written - {layout.set_aside})}
    # Clips are also written through links to folders.
    places |= {
        f"{os.path.realpath(folder / link)}/": folder
        for folder in (layout.reduced, layout.synthetic)
        for link in stats.tree(folder).links
        if link not in stats.tree(folder).files
    }
    for link in samples.links:
        for target in _way_from(layout.full / link):
            for place, folder in places.items():
                if f"{target}/".startswith(place):
                    raise _refusal(f"full/{link} is a link into {layout.shown(folder)}/")


def _way_from(link: Path) -> Iterator[Path]:
    """Yield each place that a link leads through. A change at any gives it other content."""
    passed = set()
    while link not in passed and os.path.islink(link):
        passed.add(link)
        target = link.parent / link.readlink()
        link = Path(os.path.normpath(Path(os.path.realpath(target.parent), target.name)))
        yield link


def _refusal(cause: str) -> CorpusError:
    return CorpusError(
        f"{cause}, so a sample could be harmed. Nothing was changed. Give each a folder of its own."
    )
