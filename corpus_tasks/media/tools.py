"""This module calls the media tools safely, whatever a file is named and whatever it holds."""

import errno
import os
import re
import shutil
import time
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.engine.space import was_short
from corpus_tasks.errors import CannotCut, Incomplete, NoSuchProgram, Unavailable
from media_common.tool_quirks import MKVMERGE_WARNED, left_unfinished

PACKAGES = {
    "ffmpeg": "ffmpeg",
    "ffprobe": "ffmpeg",
    "mkvmerge": "mkvtoolnix",
    "mkvextract": "mkvtoolnix",
    "mkvinfo": "mkvtoolnix",
    "mkvpropedit": "mkvtoolnix",
    "mediainfo": "mediainfo",
}
# MKVToolNix has its own words for a full disk, which begin like the system's.
_DISK_FAULTS = ("No space left", *map(os.strerror, (errno.EDQUOT, errno.EROFS)))
_ADDRESS = re.compile(r" @ 0x[0-9a-f]+")
# mkvmerge reads its way to a window, which in a large file on a slow disk takes this long.
_CUT_SECONDS = 3600
_REASON_LINES = 3


def ffmpeg_input(path: Path) -> tuple[str, ...]:
    """Return arguments that open `path` as a file, and never as an option or a protocol."""
    return ("-protocol_whitelist", "file", "-i", f"file:{path}")


def run_for_builder(argv: list[str], *, seconds: float) -> tuple[int, str, str]:
    """Run a tool for the synthetic library, so that it is supervised like any other."""
    done = process.capture(argv, seconds=seconds)
    return done.code, done.stdout, done.stderr


def require_tools(*names: str) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        packages = sorted({PACKAGES[name] for name in missing})
        raise Unavailable(
            f"These tools are not on PATH: {', '.join(missing)}. "
            f"Install {' and '.join(packages)} with your package manager."
        )


def run_tool(*argv: str | Path, folder: Path) -> str:
    """Run a tool for a cut, and return what it prints.

    It runs in `folder`, so that its arguments need hold no path. A failure raises `CannotCut` if it
    is the file's doing, and `Incomplete` if it is the disk's.
    """
    started = time.monotonic()
    done = _capture(argv, folder)
    if str(argv[0]).startswith("mkv"):
        complaints, failed = done.stdout + done.stderr, done.code not in (0, MKVMERGE_WARNED)
    else:
        complaints, failed = done.stderr, done.code != 0 or left_unfinished(done.stderr)
    if not failed:
        return done.stdout
    # The tools quote a file's own text, so these words count only if the disk really was full.
    fault = next((words for words in _DISK_FAULTS if words in complaints), None)
    if fault and was_short(folder, started):
        raise Incomplete(f"{argv[0]} could not write in {folder}: {fault}. Free some space.")
    reason = "; ".join(_ADDRESS.sub("", complaints).strip().splitlines()[-_REASON_LINES:])
    raise CannotCut(f"{argv[0]} failed: {reason or f'exit {done.code}'}")


def _capture(argv: process.Argv, folder: Path) -> process.Completed:
    try:
        return process.capture(argv, seconds=_CUT_SECONDS, cwd=folder)
    except NoSuchProgram as error:
        if isinstance(error.__cause__, OSError) and error.__cause__.errno == errno.E2BIG:
            raise CannotCut(f"the tags or windows are too long to pass to {argv[0]}") from None
        raise
