"""Adds twins to twins/, and removes those that are of no loss.

The folder is shared through git, so a twin that stands for no sample here may stand for someone
else's, or for one that is gone. And one that no longer matches its sample is the very evidence that
the build has changed. So only a twin that was made here, and that nothing pins, is ever removed.
"""

import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import BASELINE
from corpus_tasks.model.twin_names import HASH_DIGITS, RECIPE_SUFFIX
from corpus_tasks.stages.old_clips import hashes_in
from corpus_tasks.stages.twin_records import STAGE, TwinRecord
from corpus_tasks.workspace.workspace import Workspace

# These outrank the rules of the folders above, which may ignore media or send it to Git LFS.
_GIT_FILES = {
    ".gitignore": f"""\
# Twins, their recipes and their baseline are public. Any other file here may not be.
*
!/*-{"[0-9a-f]" * HASH_DIGITS}.*
!/{BASELINE}
!/README.md
!/.gitattributes
!/.gitignore
""",
    ".gitattributes": """\
# A twin's name stands for its exact bytes, so git must store and restore them as they are.
* -text -filter -ident -working-tree-encoding
""",
}


@dataclass(frozen=True, slots=True)
class TwinWriter:
    workspace: Workspace
    # Two samples may arrive at the same twin at the same time.
    _adding: threading.Lock = field(default_factory=threading.Lock)

    def add(self, twin: HashedFile, recipe: bytes) -> None:
        """Put a twin and its recipe in their places, unless they are there."""
        writer = self.workspace.writer
        with self._adding:
            writer.publish(self._place(twin.name + RECIPE_SUFFIX), recipe)
            writer.install(self._place(twin.name), twin)

    def prepare_for_git(self) -> None:
        """Write the folder's rules for git. Those that are there may be edited, and stay."""
        if os.path.lexists(folder := self.workspace.layout.twins) and not folder.is_dir():
            raise CorpusError("twins/ leads to no folder. Mount its disk, or move it away.")
        for name, text in _GIT_FILES.items():
            if not os.path.lexists(path := folder / name):
                write_atomically(path, text.encode())
                self.workspace.file_cache.stats.refresh(path)

    def remove(self, twins: Iterable[HashedFile]) -> list[str]:
        """Delete those of these twins that are of no loss, with their recipes, and name them."""
        workspace, pinned = self.workspace, self.pinned()
        samples = {*workspace.samples.digests.of.values()}
        removed = []
        for twin in twins:
            records = map(TwinRecord.of, workspace.store.with_output(STAGE, twin.digest))
            sources = {record.source_blake3 for record in records}
            can_be_made_again = sources and sources <= samples
            if (
                can_be_made_again
                and twin.digest not in pinned
                and workspace.writer.is_ours(twin.path)
            ):
                files = (twin.path, self._place(twin.name + RECIPE_SUFFIX))
                removed += workspace.writer.remove_own(files)
        return removed

    def pinned(self) -> set[str]:
        """Return the hashes that a baseline or an anchor rests on."""
        layout, file_cache = self.workspace.layout, self.workspace.file_cache
        return hashes_in(file_cache, layout.twins / BASELINE, layout.root / BASELINE)

    def _place(self, name: str) -> Path:
        return self.workspace.layout.twins / name
