"""What identifies the programs and files of a subject on this machine."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.engine.hashing import key_of, signature
from corpus_tasks.engine.memory import Memory
from corpus_tasks.errors import Unavailable
from corpus_tasks.messages import Message

_VERSION = re.compile(r"(?:version |\bv|HandBrake )(\S+)")
# Rewritten whenever a shared library is installed, which can change a program that stays the same.
_LIBRARIES = Path("/etc/ld.so.cache")


@dataclass(frozen=True, slots=True)
class Tool:
    version: str
    identity: str


def find_program(name: str, memory: Memory) -> Path | None:
    """Like `which`, and notes each place looked at: a program that appears there is a change."""
    folders = [""] if "/" in name else os.get_exec_path()
    for path in (memory.root / folder / name for folder in folders):
        if memory.survey.note(path) and path.is_file() and os.access(path, os.X_OK):
            return path
    return None


def require_program(name: str, memory: Memory) -> Path:
    if path := find_program(name, memory):
        return path
    where = "an executable file" if "/" in name else "on PATH"
    raise Unavailable(f"corpus.toml: {name} is not {where}. Install it, or correct its name.")


def describe_tool(path: Path, memory: Memory) -> Tool:
    """A media tool's identity takes in all of its version text, which lists its libraries."""

    def ask() -> bytes:
        flag = "-version" if path.name.startswith("ff") else "--version"
        answer = process.capture([path, flag], seconds=60)
        if answer.code:
            raise Unavailable(
                f"{path} does not work: {answer.stderr[-300:].strip()}. Reinstall it."
            )
        return answer.stdout.encode()

    digest = memory.digest(path)
    libraries = memory.survey.note(_LIBRARIES), os.environ.get("LD_LIBRARY_PATH")
    text = memory.remember(ask, "version", digest, libraries).decode()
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
    """Return the error for a build that changed under a run, whose result is then nobody's."""
    return Unavailable(
        Message(
            f"{path} is part of the build, and changed during the run. Run again once it is "
            "complete. If the subject itself writes to it, give the subject a path in {out}."
        )
    )
