"""This module walks through a file's units, and finds them again after damage."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from corpus_tasks.media.file_reader import FileReader

_CHUNK = 1 << 16
_LONGEST_MATCH = 16


class Unit(Protocol):
    """A unit is a tag, a page, a frame or a chunk."""

    @property
    def offset(self) -> int: ...


class SizedUnit(Unit, Protocol):
    """A sized unit says how long it is."""

    @property
    def stop(self) -> int:
        """Return where it claims to end, which may be past the next unit or the file's end."""


_AnyUnit = TypeVar("_AnyUnit", bound=Unit)
_Unit = TypeVar("_Unit", bound=SizedUnit)


@dataclass(frozen=True, slots=True)
class Syntax(Generic[_Unit]):
    """A syntax says how to recognise a format's units."""

    start: re.Pattern[bytes]  # what a unit begins with
    parse: Callable[[FileReader, int], _Unit | None]
    # After damage, chance bytes may look like a unit, so more proof is needed.
    is_certain: Callable[[FileReader, _Unit], bool]

    def walk(self, reader: FileReader, start: int, stop: int) -> Iterator[_Unit]:
        """Yield the units that begin from `start` up to `stop`."""
        unit = self.parse(reader, start) or self._find(reader, start, stop)
        while unit and unit.offset < stop:
            yield unit
            if unit.stop == stop:
                return
            # The damage may be in this unit's length, so the search begins inside it.
            unit = self.parse(reader, unit.stop) or self._find(reader, unit.offset + 1, stop)

    def _find(self, reader: FileReader, start: int, stop: int) -> _Unit | None:
        units = (self.parse(reader, at) for at in matches(reader, self.start, start, stop))
        return next((unit for unit in units if unit and self.is_certain(reader, unit)), None)


def matches(reader: FileReader, pattern: re.Pattern[bytes], start: int, stop: int) -> Iterator[int]:
    """Yield each offset from `start` up to `stop` at which a short pattern matches."""
    stop = min(stop, reader.size)
    for offset in range(start, stop, _CHUNK):
        count = min(_CHUNK, stop - offset)
        chunk, at = reader.read(offset, count + _LONGEST_MATCH), 0
        while (found := pattern.search(chunk, at)) and found.start() < count:
            yield offset + found.start()
            at = found.start() + 1


def with_next_offsets(units: Iterable[_AnyUnit], stop: int) -> Iterator[tuple[_AnyUnit, int]]:
    """Yield each unit with the offset of the next, so that no byte between them is lost."""
    last = None
    for unit in units:
        if last is not None:
            yield last, unit.offset
        last = unit
    if last is not None:
        yield last, stop


def edited(
    reader: FileReader, offsets: range, edits: Iterable[tuple[range, bytes]]
) -> Iterator[bytes]:
    """Yield the bytes at `offsets`, with each edit's bytes in the place of those that it names.

    An edit that overlaps an earlier one or the end, as those of damaged units may, is not made.
    """
    at = offsets.start
    for old, new in edits:
        if at <= old.start and old.stop <= offsets.stop:
            yield from reader.between(at, old.start)
            yield new
            at = old.stop
    yield from reader.between(at, offsets.stop)
