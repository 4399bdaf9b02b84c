"""Keeps private files out of `git add`, by a line in the .gitignore beside them.

That file outranks every other list of patterns, and also holds in a repository that is made later.
"""

import os
import re
from pathlib import Path

from corpus_tasks.engine.files import PARTIAL_PREFIX
from corpus_tasks.errors import CorpusError

_GITIGNORE = ".gitignore"


def keep_out_of_git(path: Path) -> None:
    """Make git ignore the file or folder that `path` leads to. Call it before writing there.

    It writes nothing if a .gitignore names the path or a folder above it already, or if no folder
    above it has a .git or a .gitignore.
    """
    real = Path(os.path.realpath(path))
    folders = _folders_in_git(real)
    if not folders or any(_is_listed(real.relative_to(folder), folder) for folder in folders):
        return
    file = real.parent / _GITIGNORE
    if file.is_symlink():
        raise CorpusError(
            f"{file} is a link, which git does not follow, so {real.name} cannot be kept out of "
            "git. Replace the link with a file."
        )
    lines = _lines_of(file)
    wanted = (_pattern(Path(real.name)), f"/{PARTIAL_PREFIX}*".encode())
    real.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as stream:
        opening = b"\n" if lines[-1] else b""
        stream.write(opening + b"".join(line + b"\n" for line in wanted if line not in lines))


def _folders_in_git(path: Path) -> list[Path]:
    """Return the folders whose .gitignore can apply to this path."""
    folders = list(path.parents)
    for depth, folder in enumerate(folders, 1):
        if os.path.lexists(folder / ".git"):
            return folders[:depth]
    # With no repository there, the home folder's file is most likely git's global list.
    home = Path(os.path.realpath(os.path.expanduser("~")))
    lists = (folder / _GITIGNORE for folder in folders if folder != home)
    return folders if any(map(os.path.lexists, lists)) else []


def _is_listed(relative: Path, folder: Path) -> bool:
    lines = _lines_of(folder / _GITIGNORE)
    return any(_pattern(part) in lines for part in (relative, *relative.parents[:-1]))


def _lines_of(file: Path) -> list[bytes]:
    """Return the lines that git reads there. The last is empty, unless it lacks its line break."""
    is_read = os.path.isfile(file) and not file.is_symlink()
    return re.split(rb"\r?\n", file.read_bytes() if is_read else b"")


def _pattern(relative: Path) -> bytes:
    """Return the pattern for just this path. A line break can only be matched by a wildcard."""
    escaped = re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", os.fsencode(relative))
    return b"/" + re.sub(rb"[\r\n]", b"?", escaped)
