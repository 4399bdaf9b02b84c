"""Records the files that a subject wrote as part of its raw output, before they are deleted."""

import os
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from pydantic import RootModel

from corpus_tasks.engine.files import remove_tree
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import settle, signature
from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawCache, RawOutput
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.outputs import Outputs, is_rewritten

_RECORD = "outputs.json"
# Comparing a smaller copy with its sample is quicker than waiting for the file system's clock to
# tick.
_WORTH_A_TICK_BYTES = 16 << 20

_Record = RootModel[Outputs]


@dataclass(frozen=True, slots=True)
class OutputRecorder:
    """Fingerprints the outputs of one kind of subject, and joins them to its observations."""

    ignored: tuple[str, ...] = ()  # globs over the outputs' names
    measures_out: bool = False  # whether `View.out` holds outputs, and not only logs
    kept: tuple[str, ...] = ("*",)  # globs for what stays there: media would fill the cache

    def record(
        self, source: HashedFile, on_host: View, copy_signature: str, cache: RawCache
    ) -> None:
        """Write the fingerprints beside the logs. `copy_signature` is from before the run."""
        from corpus_tasks.media.fingerprint import fingerprint_outputs
        from corpus_tasks.subjects.known_outputs import measure_once
        from corpus_tasks.subjects.output_frames import keep_frames

        outputs = fingerprint_outputs(
            source.path,
            on_host.name,
            copy_folder=on_host.media,
            out_folder=on_host.out if self.measures_out else None,
            untouched=is_untouched(on_host.file, copy_signature),
            keep_frames=partial(keep_frames, cache),
            through_cache=partial(measure_once, cache, source.digest),
            sidecars={name: file.path for name, file in source.named_sidecars.items()},
        )
        if not self.kept:
            remove_tree(on_host.out)
        for path in [*on_host.out.rglob("*")]:
            if path.is_file() and not any(map(path.match, self.kept)):
                path.unlink()
        (on_host.out.parent / _RECORD).write_bytes(render(_Record(outputs)))

    def read(self, seen: Observation, raw: RawOutput) -> Observation:
        """Return the observation with its outputs, unless an earlier version made that run."""
        if not (record := raw.folder / _RECORD).exists():
            return seen
        return self.joined(seen, parse(_Record, record.read_bytes(), str(record)).root)

    def joined(self, seen: Observation, outputs: Outputs) -> Observation:
        """Return the observation with those of these outputs that the settings do not ignore."""
        counting = tuple(output for output in outputs if not self._ignores(output.name))
        modified = seen.modified or is_rewritten(outputs)
        return seen.model_copy(update={"outputs": counting, "modified": modified})

    def _ignores(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), glob.lower()) for glob in self.ignored)


def signature_before_run(copy: Path) -> str:
    """Return a signature that shows later whether a copy was written. A small copy gets none."""
    if (found := copy.lstat()).st_size < _WORTH_A_TICK_BYTES:
        return ""
    settle(found)
    return signature(found)


def is_untouched(copy: Path, before: str) -> bool:
    """Return whether the copy still has the signature that `signature_before_run` gave."""
    with suppress(OSError):
        return signature(os.lstat(copy)) == before
    return False
