"""Prints a run's output: live progress and fitted tables on a terminal, and else plain lines."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TextIO

from corpus_tasks.messages import Message
from corpus_tasks.report.words import duration, printable

if TYPE_CHECKING:
    from corpus_tasks.report.live import Live


@dataclass(frozen=True, slots=True)
class Table:
    """The headings and rows of a table to print."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: frozenset[int] = frozenset()  # the columns to align on the right


class Terminal:
    """The printer of a run's lines, tables and progress. Any thread may call it."""

    def __init__(self) -> None:
        # This returns what may be printed of a line, or None to leave the line out.
        self.redact: Callable[[str], str | None] = str
        self._guard = threading.RLock()
        self._live: Live | None = None
        self._verb, self._done, self._total = "", 0, 0
        self._started: dict[str, float] = {}
        # The streams are saved now, since doit replaces them while a user's task runs.
        self._stdout, self._stderr = sys.stdout, sys.stderr
        dumb = os.environ.get("CI") or os.environ.get("TERM") == "dumb"
        self._interactive = sys.stdout.isatty() and not dumb

    def say(self, text: str = "") -> None:
        self._print(text, self._stdout)

    def warn(self, text: str) -> None:
        self._print(text, self._stderr)

    def table(self, table: Table) -> None:
        rows = [[self._shown(cell).replace("\n", " ") for cell in row] for row in table.rows]
        if not rows:
            return
        if self._interactive:
            from corpus_tasks.report.live import print_table

            print_table(table.headings, rows, table.numbers)
            return
        widths = [max(map(len, column)) for column in zip(table.headings, *rows, strict=True)]
        for row in (table.headings, *rows):
            cells = (
                cell.rjust(width) if column in table.numbers else cell.ljust(min(width, 60))
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            self._write("  ".join(cells).rstrip(), self._stdout)

    def begin(self, verb: str, sizes: Sequence[int]) -> None:
        self._verb, self._done, self._total = verb, 0, len(sizes)
        if self._interactive:
            from corpus_tasks.report.live import Live

            self._live = Live(verb, sizes)

    def started(self, name: str) -> None:
        with self._guard:
            self._started[name] = time.monotonic()
            if self._live:
                self._live.started(name, self._shown(name))

    def finished(self, name: str, size: int) -> None:
        with self._guard:
            self._done += 1
            took = duration(time.monotonic() - self._started.pop(name))
            if self._live:
                self._live.finished(name, size)
            elif self._verb:
                self.say(
                    Message(f"{self._verb} {self._done}/{self._total} {{name}} ({took})", name=name)
                )

    def end(self) -> None:
        with self._guard:
            if self._live:
                self._live.stop()
            self._live, self._verb = None, ""

    def _shown(self, text: str) -> str:
        return printable(self.redact(text) or "")

    def _print(self, text: str, stream: TextIO) -> None:
        if (shown := self.redact(text)) is not None:
            self._write(printable(shown), stream)

    def _write(self, text: str, stream: TextIO) -> None:
        with self._guard:
            if self._live and stream.isatty():
                self._live.print(text)
                return
            encodable = text.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
            try:
                print(encodable, file=stream, flush=True)
            except BrokenPipeError:
                # A reader that has left, as `head` does, must not stop hours of work.
                with open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), stream.fileno())
