"""Reads the command line of `corpus-tasks shrink`, and refuses one that could do harm."""

import argparse
import math
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from corpus_tasks.errors import WrongCall
from corpus_tasks.subjects.command import FILE_WORD, OUT_WORD, CommandSettings

USAGE = (
    "corpus-tasks shrink FILE -o OUT [--twin] [--errors PATTERN] [--hang-after S] "
    "-- COMMAND... {file}"
)


@dataclass(frozen=True, slots=True)
class ShrinkCall:
    """A call of `shrink` that can be followed. Its paths are as they were typed."""

    source: Path
    target: Path
    settings: CommandSettings
    wants_twin: bool = False

    def command_on_target(self) -> str:
        """Return the command that shows the bug on the target, quoted for a shell."""
        # A tool would take such a name for an option or a protocol.
        is_odd = re.match(r"-|[^/]*:", path := str(self.target))
        paths = {FILE_WORD: f"./{path}" if is_odd else path, OUT_WORD: "."}
        placeholder = re.compile("|".join(map(re.escape, paths)))
        return shlex.join(
            placeholder.sub(lambda found: paths[found[0]], word) for word in self.settings.command
        )


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WrongCall(f"{message}.\nUsage: {USAGE}")


def read_call(words: Sequence[str]) -> ShrinkCall:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("source", metavar="FILE", type=Path)
    parser.add_argument("-o", "--output", metavar="OUT", required=True)
    parser.add_argument("--twin", action="store_true")
    parser.add_argument("--errors", action="append", default=[], type=_pattern)
    parser.add_argument("--hang-after", type=_seconds)
    if "--" not in words[:-1]:
        parser.error("the command that shows the bug is missing. Put it last, after --")
    given, command = parser.parse_args(words[: words.index("--")]), words[words.index("--") + 1 :]
    source, target = given.source, Path(given.output)
    _check_source(source)
    _check_target(source, target, given.output)
    _check_command(command, source, target)
    settings = CommandSettings(
        kind="command",
        command=tuple(command),
        errors=tuple(given.errors),
        hang_after=given.hang_after,
    )
    return ShrinkCall(source, target, settings, given.twin)


def _pattern(text: str) -> str:
    try:
        if re.compile(text).search("") or "\b" in text:
            raise argparse.ArgumentTypeError(
                f"{text!r} would match any line. Give the error's words"
            )
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None
    return text


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _check_source(source: Path) -> None:
    if not os.path.exists(source):
        raise WrongCall(f"{source} is not there. Check its name.")
    if not source.is_file():
        raise WrongCall(f"{source} is not a regular file. Name the one file that shows the bug.")
    if not source.stat().st_size:
        raise WrongCall(f"{source} is empty, so there is nothing to shrink.")


def _check_target(source: Path, target: Path, typed: str) -> None:
    if _is_same(target, source):
        raise WrongCall(
            f"{target} is the file to shrink, which is never overwritten. Name another."
        )
    if typed.endswith("/") or os.path.isdir(target):
        example = target / f"small{source.suffix}"
        raise WrongCall(f"-o takes the name of a new file, such as {example}.")
    if os.path.lexists(target):
        raise WrongCall(f"{target} is there already. Remove it, or name another file.")
    if not target.parent.is_dir():
        raise WrongCall(f"{target.parent} is not a folder. Make it, or name another place.")
    if not os.access(target.parent, os.W_OK):
        raise WrongCall(f"the folder of {target} cannot be written to. Name another place.")
    if source.suffix and target.suffix.lower() != source.suffix.lower():
        raise WrongCall(
            f"the result has the format of {source}, and tools go by the extension. "
            f"Name it {target.with_suffix(source.suffix)}."
        )


def _check_command(command: Sequence[str], source: Path, target: Path) -> None:
    if not shutil.which(program := command[0]):
        where = "an executable file" if "/" in program else "on PATH"
        is_a_line = len(command) == 1 and " " in program
        cure = "Give its words one by one, without quotes" if is_a_line else "Check its name"
        raise WrongCall(f"the command {program} is not {where}. {cure}.")
    for name in _possible_paths(command):
        if _is_same(name, source):
            raise WrongCall(
                f"the command names {source} itself, and must only get copies of it. "
                f"Write {FILE_WORD} in place of {name}."
            )
        if os.path.realpath(name) == os.path.realpath(target):
            raise WrongCall(
                f"the command names {name}, where the result goes. If it writes there, have it "
                f"write to {OUT_WORD}/{target.name}. If it reads there, write {FILE_WORD}."
            )
    if not any(FILE_WORD in word for word in command):
        raise WrongCall(f"the command never gets the file. Write {FILE_WORD} where its path goes.")


def _possible_paths(command: Sequence[str]) -> Iterator[str]:
    """Yield each word, each word of a script in one, and what follows `=` or `file:` in those."""
    for word in command:
        inner: list[str] = []
        with suppress(ValueError):
            lexer = shlex.shlex(word, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            inner += lexer
        for each in (word, *inner):
            yield from (each, each.partition("=")[2], re.sub("^file:(//)?", "", each))


def _is_same(one: str | Path, other: Path) -> bool:
    return os.path.exists(one) and os.path.samefile(one, other)
