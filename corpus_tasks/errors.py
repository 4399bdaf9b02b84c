"""Every failure that a user should read as a message, never as a traceback.

A message names the file, the cause and the cure.
"""

from collections.abc import Iterable
from enum import IntEnum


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


class Incomplete(CorpusError):
    """A run ended for a reason other than the file, such as a timeout. It is never cached."""


class TimedOut(Incomplete):
    """A run outlasted its deadline."""


class Stopped(Incomplete):
    """The whole program is ending, so nothing more may start."""


class CannotCut(CorpusError):
    """This way of cutting does not work on this file. Another may."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them if none is near."""
    from difflib import get_close_matches

    choices = sorted(known)
    if near := get_close_matches(word.lower(), choices, n=1, cutoff=0.5):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."
