"""Reads twins/, which needs no sample, clip or earlier run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from corpus_tasks.engine.file_cache import Digests
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.catalog import ClipEntry
from corpus_tasks.model.twin_names import RECIPE_SUFFIX, is_named_for
from corpus_tasks.workspace.workspace import Workspace


@dataclass
class TwinFolder:
    """The twins as they were when first asked for. A file counts only with its recipe beside it."""

    workspace: Workspace

    @cached_property
    def files(self) -> dict[str, HashedFile]:
        """The twins whose bytes fit their names, by name. Only these are known to be public."""
        tree = self.workspace.file_cache.stats.tree(self.workspace.layout.twins)
        return {
            name: HashedFile(tree.folder / name, name, digest, tree.files[name])
            for name, digest in sorted(self._digests.of.items())
            if is_named_for(name, digest)
        }

    @cached_property
    def damaged(self) -> dict[str, str]:
        """What is wrong with each file that has a recipe and is no sound twin, by name."""
        changed = sorted(self._digests.of.keys() - self.files.keys())
        why = "its bytes are not those that its name stands for. Restore it from git."
        return dict.fromkeys(changed, why) | self._digests.unreadable

    def by_sample(self, entries: Iterable[ClipEntry]) -> dict[str, HashedFile]:
        """Return the twin of each of these entries that has one here, by the sample's name."""
        return {each.file: self.files[each.twin] for each in entries if each.twin in self.files}

    @cached_property
    def _digests(self) -> Digests:
        file_cache = self.workspace.file_cache
        tree = file_cache.stats.tree(self.workspace.layout.twins)
        names = [n for n in tree.files if "/" not in n and n + RECIPE_SUFFIX in tree.files]
        return file_cache.digests(tree, names)
