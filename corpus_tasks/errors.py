"""Every failure that a user should read as a message, never as a traceback.

A message names the file, the cause and the cure.
"""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum

from corpus_tasks.messages import Message, PrivateText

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
    # `git bisect run` takes the last two for a bad commit, so `check --sample` has these instead.
    SKIP_BUILD = 125
    STOP_BISECTING = 128


class CorpusError(Exception):
    """The work could not be done."""

    exit_code = Exit.NOT_DONE
    # Shown where names are hidden, in place of a message that is not marked as safe.
    gist = "the work could not be done"


class WrongCall(CorpusError):
    """The command line asks for something that does not exist."""

    exit_code = Exit.WRONG_CALL
    gist = "the command line cannot be followed"


class BadFile(CorpusError):
    """Settings, rules or another file that users keep cannot be understood."""

    gist = "a file of the workspace cannot be understood"


class SlowPattern(BadFile):
    """A pattern in the settings takes too long to match, as it would on other files too."""


class Unavailable(CorpusError):
    """A tool, an engine or an image is missing, so no other file would fare better."""

    gist = "a tool, an engine or an image is missing or does not work"


class NoSuchProgram(Unavailable):
    """A program cannot be started, on the host or in an image."""

    gist = "a program of the subject cannot be started"


class Incomplete(CorpusError):
    """A run ended for a reason other than the file, such as a timeout. It is never cached."""

    gist = "the run did not finish, or gave no answer"


class TimedOut(Incomplete):
    """A run outlasted its deadline."""

    gist = "the run took too long"


class Stopped(Incomplete):
    """The whole program is ending, so nothing more may start."""


class StoreDamaged(CorpusError):
    """The store has been dropped. The same call will now work."""


class CannotCut(CorpusError):
    """This way of cutting does not work on this file. Another may."""


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Return a sentence that offers the nearest known word, or lists them all if none is near."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in sorted(known)}
    if near := get_close_matches(word.lower(), spellings, n=1, cutoff=0.5):
        return f"Did you mean '{spellings[near[0]]}'?"
    return otherwise or f"Choose from: {', '.join(spellings.values()) or 'nothing'}."


def explained(error: Exception) -> Message:
    """Return the message of one of these errors, or one like it for what the system refused."""
    if isinstance(error, OSError):
        cure = Message(_CURES.get(error.errno, "Check that place."))
        cause = Message(os.strerror(error.errno)) if error.errno else str(error)
        if not error.filename:
            return Message("{cause}. {cure}", cause=cause, cure=cure)
        place = str(error.filename2 or error.filename)
        return Message("{place}: {cause}. {cure}", place=place, cause=cause, cure=cure)
    if isinstance(text := str(error), Message):
        return text
    gist = error.gist if isinstance(error, CorpusError) else CorpusError.gist
    return PrivateText(text, instead=f"{gist}. Run it without CI set to see why.")


@contextmanager
def public_errors() -> Iterator[None]:
    """Mark the errors of a block that touches no sample as fit for anyone to see."""
    try:
        yield
    except CorpusError as error:
        error.args = (Message(str(error)[:]),)
        raise


def exit_code_of(error: CorpusError | OSError) -> Exit:
    return error.exit_code if isinstance(error, CorpusError) else Exit.NOT_DONE
