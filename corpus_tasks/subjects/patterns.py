"""Searches a subject's output with the user's patterns, within a limit of time.

A pattern that backtracks can take years over one line. Python's own `re` cannot be interrupted
meanwhile, not even by a signal, so the `regex` package does the matching.
"""

import time
from collections.abc import Iterable, Iterator, Sequence

import regex

from corpus_tasks.engine.supervision import refuse_if_stopping
from corpus_tasks.errors import SlowPattern
from corpus_tasks.messages import Message

# A good pattern reads a line in microseconds. Each line adds time, so a long log is no fault.
_MOST_SECONDS = 5.0
_SECONDS_PER_LINE = 0.005
_RECENT_CHARACTERS = 1 << 20


def matches(patterns: Sequence[str], lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each pattern that fits a line, with its first group or else its whole match."""
    compiled = [regex.compile(pattern) for pattern in dict.fromkeys(patterns)]
    allowance = _MOST_SECONDS
    for line in _unrepeated(lines) if compiled else ():
        refuse_if_stopping()
        for pattern in compiled:
            began = time.thread_time()
            try:
                found = pattern.search(line, timeout=max(allowance, 0.0))
            except TimeoutError:
                raise _too_slow(pattern.pattern) from None
            allowance += _SECONDS_PER_LINE - (time.thread_time() - began)
            allowance = min(allowance, _MOST_SECONDS)
            if found:
                yield pattern.pattern, (pattern.groups and found[1]) or found[0]


def _unrepeated(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines that were not just seen. A subject stuck in a loop repeats a few."""
    recent: set[str] = set()
    held = 0
    for line in lines:
        if line not in recent:
            if held > _RECENT_CHARACTERS:
                recent, held = set(), 0
            recent.add(line)
            held += len(line)
            yield line


def _too_slow(pattern: str) -> SlowPattern:
    return SlowPattern(
        Message(
            f"corpus.toml: the pattern '{pattern}' takes over {_MOST_SECONDS:g} s on the subject's "
            "output. Rewrite it without a repeat inside a repeat, such as (\\w+ ?)+, and without a "
            "leading `.*`."
        )
    )
