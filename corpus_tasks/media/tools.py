"""How to call the media tools safely, whatever a file is named and whatever it holds."""

import shutil
from pathlib import Path

from corpus_tasks.engine.process import capture
from corpus_tasks.errors import Unavailable

PACKAGES = {
    "ffmpeg": "ffmpeg",
    "ffprobe": "ffmpeg",
    "mkvmerge": "mkvtoolnix",
    "mkvextract": "mkvtoolnix",
    "mkvinfo": "mkvtoolnix",
    "mkvpropedit": "mkvtoolnix",
    "mediainfo": "mediainfo",
}


def ffmpeg_input(path: Path) -> tuple[str, ...]:
    """Arguments that open `path` as a file: never as an option, a protocol or a way online."""
    return ("-protocol_whitelist", "file", "-i", f"file:{path}")


def run_for_builder(argv: list[str], *, seconds: float) -> tuple[int, str, str]:
    """Starts a tool for the synthetic library, so that it is supervised like any other."""
    done = capture(argv, seconds=seconds)
    return done.code, done.stdout, done.stderr


def require_tools(*names: str) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        packages = sorted({PACKAGES[name] for name in missing})
        raise Unavailable(
            f"not on PATH: {', '.join(missing)}. "
            f"Install {' and '.join(packages)} with your package manager."
        )
