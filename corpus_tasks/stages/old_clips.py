"""Decides what becomes of a clip that leaves its place in reduced/.

Bytes that cannot be made again from a sample that is here are set aside. An accepted clip that can
be is still not deleted, since a broken build would cut another one: it waits in reduced/.accepted/,
where `check` finds it, for as long as the baseline, the one before it or an anchor rests on it.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.model.catalog import ClipEntry, parse
from corpus_tasks.model.layout import ACCEPTED, BASELINE
from corpus_tasks.model.methods import Method
from corpus_tasks.workspace.workspace import Workspace

STAGE = "clip"


@dataclass
class OldClips:
    workspace: Workspace

    def prepare(self) -> None:
        """Read what jobs will ask for, since the workspace is read on the main thread."""
        _ = self._accepted, self._samples

    def retire(self, path: Path, why: str = "is replaced") -> None:
        """Take this clip out of its place."""
        outputs, digest = self.workspace.writer, self.workspace.file_cache.digest(path)
        if not (digest and self.can_be_made_again(digest)):
            outputs.set_aside(path, f"{why}, and cannot be cut again from a sample that is here")
        elif digest in self._accepted:
            self.hold(path, digest)
        else:
            outputs.remove(path)

    def hold(self, path: Path, digest: str) -> Path:
        """Move a clip among those that wait, and return its place there."""
        outputs, place = self.workspace.writer, self._folder / digest / path.name
        if self.workspace.file_cache.digest(place) == digest:
            outputs.remove(path)
        else:
            outputs.move(path, place)
        return place

    def release(self) -> None:
        """Let go of the waiting clips that are no longer needed, or are back in their place."""
        workspace, reduced = self.workspace, self.workspace.layout.reduced
        if not (waiting := self._waiting()):
            return
        tree = workspace.file_cache.stats.tree(reduced)
        in_place = {
            *workspace.file_cache.digests(tree, workspace.samples.media_in(reduced)).of.values()
        }
        for name, digest in workspace.file_cache.digests(tree, waiting).of.items():
            if digest in in_place:
                workspace.writer.remove(reduced / name)
            elif digest not in self._accepted:
                self.retire(reduced / name, "is no longer accepted")
            workspace.writer.prune_folders(reduced / name, reduced)

    def find(self, digests: Collection[str]) -> dict[str, HashedFile]:
        """Return those of these clips that are in reduced/ or were set aside, by their hashes."""
        file_cache, layout = self.workspace.file_cache, self.workspace.layout
        found: dict[str, HashedFile] = {}
        for folder in (layout.reduced, layout.set_aside):
            if len(found) == len({*digests}):
                break
            tree = file_cache.stats.tree(folder)
            for name, digest in file_cache.digests(tree, [*tree.files]).of.items():
                if digest in digests:
                    file = HashedFile(folder / name, Path(name).name, digest, tree.files[name])
                    found.setdefault(digest, file)
        return found

    def can_be_made_again(self, digest: str) -> bool:
        """Return whether a sample that is here has these bytes, or they were cut from one."""
        results = self.workspace.store.with_output(STAGE, digest)
        entries = (parse(ClipEntry, result.value, STAGE) for result in results)
        return digest in self._samples or any(
            entry.method is not Method.EXISTING and entry.source_blake3 in self._samples
            for entry in entries
        )

    def _waiting(self) -> list[str]:
        tree = self.workspace.file_cache.stats.tree(self.workspace.layout.reduced)
        return [name for name in tree.files if name.startswith(f"{ACCEPTED}/")]

    @property
    def _folder(self) -> Path:
        return self.workspace.layout.reduced / ACCEPTED

    @cached_property
    def _samples(self) -> set[str]:
        return {*self.workspace.samples.digests.of.values()}

    @cached_property
    def _accepted(self) -> set[str]:
        return hashes_in(self.workspace.file_cache, self.workspace.layout.root / BASELINE)


def hashes_in(file_cache: FileCache, *baselines: Path) -> set[str]:
    """Return every hash in these baselines, searched as text so that a damaged one serves too."""
    content = b" ".join(file_cache.read(path) or b"" for path in baselines)
    return {digest.decode() for digest in re.findall(rb"[0-9a-f]{64}", content)}
