"""Every failure that a user should read as a message, never as a traceback.

A message names the file, the cause and the cure.
"""

import errno
from collections.abc import Iterable
from enum import IntEnum

_CURES: dict[int | None, str] = {
    errno.ENOSPC: "Free some space, and run again.",
    errno.EDQUOT: "Free some space, and run again.",
    errno.EACCES: "Check its owner and its permissions.",
    errno.EROFS: "Mount it for writing, or work elsewhere.",
}


class Exit(IntEnum):
    FINE = 0
    VERDICT_FAILED = 1
    NOT_DONE = 2
    WRONG_CALL = 3


class CorpusError(Exception):
    """The work could not be done."""

    exit_code = Exit.NOT_DONE


class WrongCall(CorpusError):
    """The command line asks for something that does not exist."""

    exit_code = Exit.WRONG_CALL


class BadFile(CorpusError):
    """Settings, rules or another file that users keep cannot be understood."""


class Unavailable(CorpusError):
    """A tool, an engine or an image is missing, so no other file would fare better."""


class NoSuchProgram(Unavailable):
    """A program cannot be started, on the host or in an image."""


class Incomplete(CorpusError):
    """A run ended for a reason other than the file, such as a timeout. It is never cached."""


class TimedOut(Incomplete):
    """A run outlasted its deadline."""


class Stopped(Incomplete):
    """The whole program is ending, so nothing more may start."""


class StoreDamaged(CorpusError):
    """The store has been dropped. The same call will now work."""


class CannotCut(CorpusError):
    """This way of cutting does not work on this file. Another may."""


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest known word. If none is near, it lists them all."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in sorted(known)}
    if near := get_close_matches(word.lower(), spellings, n=1, cutoff=0.5):
        return f"Did you mean '{spellings[near[0]]}'?"
    return otherwise or f"Choose from: {', '.join(spellings.values()) or 'nothing'}."


def explained(error: Exception) -> str:
    """The message of one of these errors, or one like it for what the system refused."""
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename2 or error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}. {_CURES.get(error.errno, 'Check that place.')}"


def exit_code_of(error: CorpusError | OSError) -> Exit:
    return error.exit_code if isinstance(error, CorpusError) else Exit.NOT_DONE
