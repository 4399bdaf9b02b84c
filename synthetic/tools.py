"""This module calls ffmpeg, ffprobe and mkvmerge so that one version always gives one result."""

import os
import re
import subprocess
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from media_common.tool_quirks import KEEP_TRACK_ORDER, MKVMERGE_WARNED, left_unfinished
from synthetic.errors import MissingEncoder, ToolFailed

Run = Callable[[list[str]], tuple[int, str, str]]
"""This function runs an argument list to its end, and returns the exit code, stdout and stderr."""

_FFMPEG = ("ffmpeg", "-nostdin", "-v", "error")
_REPEATABLE = ("-fflags", "+bitexact", "-flags", "+bitexact", "-threads", "1")


def run_on_host(argv: list[str]) -> tuple[int, str, str]:
    """Run a tool on this machine, in the UTF-8 locale that mkvmerge needs for non-ASCII text."""
    done = subprocess.run(
        argv,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )
    return done.returncode, done.stdout, done.stderr


class Tools:
    """A runner of the media tools. Paths must be absolute, so none reads as an option or a URL."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def versions(self) -> str:
        """Return a text that changes when a tool does."""
        return self._call("ffmpeg", "-version")[0] + self._call("mkvmerge", "--version")[0]

    def ffmpeg(self, target: Path, *arguments: object, last: Sequence[object] = ()) -> None:
        """Write `target`. A stream's own flags go in `last`, or the fixed ones replace them."""
        try:
            _, stderr = self._call(*_FFMPEG, "-y", *arguments, *_REPEATABLE, *last, target)
        except ToolFailed:
            self._blame_missing_encoder((*arguments, *last))
            raise
        if left_unfinished(stderr):
            raise ToolFailed(f"ffmpeg could not finish its output: {stderr.strip()[-1000:]}")

    def decoder_errors(self, *arguments: object) -> str:
        """Return what ffmpeg complains of while it decodes the input that `arguments` name."""
        return self._call(*_FFMPEG, "-threads", 1, *arguments, "-f", "null", "-")[1]

    def ffprobe(self, *arguments: object) -> str:
        return self._call("ffprobe", "-v", "error", *arguments)[0]

    def mkvmerge(self, target: Path, *arguments: object) -> None:
        fixed = ("--quiet", "--deterministic", "synthetic", "--output", target)
        self._call("mkvmerge", *fixed, *KEEP_TRACK_ORDER, *arguments, tolerated=MKVMERGE_WARNED)

    def _blame_missing_encoder(self, arguments: tuple[object, ...]) -> None:
        """Raise `MissingEncoder` if one is missing. ffmpeg may name only one of its options."""
        present = {"copy", *re.findall(r"[\w-]+", self._call(*_FFMPEG, "-encoders")[0])}
        for option, value in pairwise(map(str, arguments)):
            if option.startswith("-c:") and value not in present:
                raise MissingEncoder(value) from None

    def _call(self, tool: str, *arguments: object, tolerated: int = 0) -> tuple[str, str]:
        try:
            code, stdout, stderr = self._run([tool, *map(str, arguments)])
        except FileNotFoundError:
            raise ToolFailed(f"{tool} is not on PATH: install ffmpeg and MKVToolNix") from None
        if code in (0, tolerated):
            return stdout, stderr
        raise ToolFailed(f"{tool} exited with {code}: {(stdout + stderr).strip()[-1000:]}")
