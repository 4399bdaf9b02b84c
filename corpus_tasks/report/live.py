"""The parts of the output that rich draws. This is imported only on an interactive terminal."""

import time
from collections.abc import Collection, Sequence

from rich import box, live
from rich.console import Console, Group
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from corpus_tasks.report.words import duration, size

# However small a file is, a run on it costs about as much as this many bytes do.
_OVERHEAD_BYTES = 2_000_000
_WORKERS_SHOWN = 12


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def print_table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], numbers: Collection[int]
) -> None:
    columns = (
        Column(heading, justify="right", no_wrap=True)
        if index in numbers
        else Column(heading, overflow="fold")
        for index, heading in enumerate(headings)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    _console().print(table)


class Live:
    """A live display with a progress bar for the batch, and a line for each worker."""

    def __init__(self, verb: str, sizes: Sequence[int]) -> None:
        self._verb, self._began = verb, time.monotonic()
        self._files, self._bytes = len(sizes), sum(sizes)
        self._files_done = self._bytes_done = 0
        self._working: dict[str, tuple[str, float]] = {}
        self._display = live.Live(
            console=_console(), get_renderable=self._render, transient=True, redirect_stderr=False
        )
        self._display.start()

    def started(self, name: str, shown: str) -> None:
        self._working[name] = shown, time.monotonic()

    def finished(self, name: str, size: int) -> None:
        self._working.pop(name, None)
        self._files_done += 1
        self._bytes_done += size

    def print(self, text: str) -> None:
        self._display.console.print(Text(text), soft_wrap=True)

    def stop(self) -> None:
        self._display.stop()

    def _render(self) -> Group:
        now = time.monotonic()
        done = self._bytes_done + self._files_done * _OVERHEAD_BYTES
        total = self._bytes + self._files * _OVERHEAD_BYTES
        left = f", {duration((now - self._began) * (total - done) / done)} left" if done else ""
        counts = f"{self._files_done}/{self._files} files, {size(self._bytes_done)} of "
        top = Table.grid(padding=(0, 1))
        top.add_row(
            Text(self._verb, "bold"),
            ProgressBar(total, done, width=16),
            Text(f"{counts}{size(self._bytes)}{left}", no_wrap=True),
        )
        workers = (
            Text(f"  {duration(now - since):>7}  {shown}", no_wrap=True, overflow="ellipsis")
            for shown, since in list(self._working.values())[:_WORKERS_SHOWN]
        )
        return Group(top, *workers)
