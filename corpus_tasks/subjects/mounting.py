"""Decides whether a subject that only reads can do without a copy of a file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import Launcher, Step, View
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import Incomplete, NoSuchProgram

# A smaller file is copied in less time than it takes to try a mount.
WORTH_A_MOUNT_BYTES = 128 << 20
_TRIAL_SECONDS = 60


@dataclass(frozen=True, slots=True)
class _Trial:
    """A program that succeeds if it finds the file there, readable and not writable."""

    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        test = 'test -s "$0" && test -r "$0" && ! test -w "$0"'
        return [Step("trial", ("sh", "-c", test, str(view.file)))]


def original_to_mount(file: HashedFile, launcher: Launcher, scratch: Path) -> Path | None:
    """Return the file's real path if a read-only mount of it works, and is quicker than a copy.

    That depends on the kernel, the file's owner and its file system, so each file is tried.
    """
    if file.size < WORTH_A_MOUNT_BYTES or file.ready_zfs_copy:
        return None
    original = file.path.resolve()
    with (
        suppress(Incomplete, NoSuchProgram),
        run_on_copy(
            _Trial(),
            launcher,
            Path.touch,
            name=file.name,
            scratch=scratch,
            limits=Limits(_TRIAL_SECONDS),
            original=original,
        ) as raw,
    ):
        return None if any(raw.exit_codes.values()) else original
    return None
