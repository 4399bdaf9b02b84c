"""Running a media tool for a cut, and telling the file's failures from the machine's."""

import errno
import os
import re
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.errors import CannotCut, Incomplete

# MKVToolNix has its own words for a full disk, which begin like the system's.
_MACHINE_FAULTS = ("No space left", *map(os.strerror, (errno.EDQUOT, errno.EROFS, errno.EFBIG)))
_ADDRESS = re.compile(r" @ 0x[0-9a-f]+")
# mkvmerge reads its way to a window, which in a large file on a slow disk takes this long.
_SECONDS = 3600
_REASON_LINES = 3


def call(*argv: str | Path, folder: Path) -> str:
    """What the tool prints. It runs in `folder`, so that its arguments need hold no path."""
    done = process.capture(argv, seconds=_SECONDS, cwd=folder)
    is_mkvtoolnix = str(argv[0]).startswith("mkv")
    complaints = done.stdout + done.stderr if is_mkvtoolnix else done.stderr
    # Whatever the exit code: ffmpeg 5 ends with 0 after some failed writes.
    for fault in _MACHINE_FAULTS:
        if fault in complaints:
            raise Incomplete(f"{argv[0]} could not write in {folder}: {fault}. Free some space.")
    only_warned = is_mkvtoolnix and done.code == 1
    if done.code and not only_warned:
        reason = "; ".join(_ADDRESS.sub("", complaints).strip().splitlines()[-_REASON_LINES:])
        raise CannotCut(f"{argv[0]} failed: {reason or f'exit {done.code}'}")
    return done.stdout
