"""Finds and identifies the programs and files of a subject that runs on this machine."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import key_of, signature
from corpus_tasks.errors import BadFile, Unavailable
from corpus_tasks.messages import Message

_VERSION = re.compile(r"(?:version |\bv|HandBrake )(\S+)")
# This file changes whenever a shared library is installed, which can change how a program behaves.
_LIBRARIES = Path("/etc/ld.so.cache")


@dataclass(frozen=True, slots=True)
class Tool:
    """A media tool's version, and a key that changes whenever the tool does."""

    version: str
    identity: str


def find_program(name: str, file_cache: FileCache) -> Path | None:
    """Return a program's path as `which` would, or None.

    Each place that was looked at is noted, since a program that appears there is a change.
    """
    folders = [""] if "/" in name else os.get_exec_path()
    for path in (file_cache.root / folder / name for folder in folders):
        if file_cache.stats.note(path) and path.is_file() and os.access(path, os.X_OK):
            return path
    return None


def require_program(name: str, file_cache: FileCache) -> Path:
    if path := find_program(name, file_cache):
        return path
    where = "an executable file" if "/" in name else "on PATH"
    raise Unavailable(f"corpus.toml: {name} is not {where}. Install it, or correct its name.")


def describe_tool(path: Path, file_cache: FileCache) -> Tool:
    """Return a tool's version and identity.

    The identity includes all of its version text, since that lists its libraries.
    """

    def ask() -> bytes:
        flag = "-version" if path.name.startswith("ff") else "--version"
        answer = process.capture([path, flag], seconds=60)
        if answer.code:
            raise Unavailable(
                f"{path} does not work: {answer.stderr[-300:].strip()}. Reinstall it."
            )
        return answer.stdout.encode()

    digest = file_cache.digest(path)
    libraries = file_cache.stats.note(_LIBRARIES), os.environ.get("LD_LIBRARY_PATH")
    text = file_cache.remember(ask, "version", digest, libraries).decode()
    version = _VERSION.search(text)
    return Tool(version[1] if version else "", key_of(digest, text))


def require_same_programs(signatures: Mapping[Path, str]) -> None:
    """Raise if a file of the build is not as it was when the build was identified."""
    for path, before in signatures.items():
        try:
            now = signature(path.stat())
        except OSError:
            now = ""
        if now != before:
            raise changed_meanwhile(path)


def changed_meanwhile(path: Path) -> Unavailable:
    """Return the error for a build that changed during a run, which makes the result unusable."""
    return Unavailable(
        Message(
            f"{path} is part of the build, and changed during the run. Run again once it is "
            "complete. If the subject itself writes to it, give the subject a path in {out}."
        )
    )


def command_files(
    command: Sequence[str], file_cache: FileCache, *, on_host: bool, inputs: Sequence[str] = ()
) -> Iterator[tuple[str, Path]]:
    """Yield the program, each file that an argument names, and the files of `inputs`."""

    def reaches(name: str) -> bool:
        return on_host or not (name.startswith("/") or ".." in Path(name).parts)

    if on_host:
        yield command[0], require_program(command[0], file_cache)
    for word in command:
        for name in {word, word.partition("=")[2]}:
            path = file_cache.root / name
            if reaches(name) and _is_file(path, file_cache):
                yield name, path
    for name in inputs:
        path = file_cache.root / name
        if not reaches(name):
            raise BadFile(f"corpus.toml: a container cannot see {name}. Put it in the workspace.")
        if path.is_dir():
            inside = (
                file for file in file_cache.stats.tree(path).files if "__pycache__/" not in file
            )
            yield from ((f"{name}/{file}", path / file) for file in inside)
        elif found := path if path.is_file() else on_host and find_program(name, file_cache):
            yield name, found
        else:
            raise BadFile(f"corpus.toml: `inputs` names {name}, which is not there. Correct it.")


def _is_file(path: Path, file_cache: FileCache) -> bool:
    """Return whether an argument names a file. An absent one is noted, since it may appear."""
    if os.path.isfile(path) or not os.path.exists(path):
        return bool(file_cache.stats.note(path))
    return False
