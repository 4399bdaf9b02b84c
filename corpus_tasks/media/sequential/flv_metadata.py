"""This module edits the numbers in an FLV file's onMetaData, and leaves all its other bytes."""

import math
import re
import struct
from collections.abc import Sequence

from corpus_tasks.media.sequential.fields import Field, fitted
from corpus_tasks.media.sequential.flv_tags import HEADER_SIZE, TRAILER_SIZE

_NUMBER = struct.Struct(">xd")  # AMF0 marks a number with a zero.
_NUMBER_MARK, _ARRAY_MARK = b"\x00", b"\x0a"
_TAG_SIZE = Field(1, 3)


class Metadata:
    """The metadata is a whole script tag, in which values are found by their names."""

    def __init__(self, tag: bytes) -> None:
        self.tag = bytearray(tag)

    def keyframes(self) -> list[tuple[float, float]]:
        """Return the offset and the seconds of each entry in the index."""
        entries = zip(self._array("filepositions"), self._array("times"), strict=False)
        return [entry for entry in entries if all(map(math.isfinite, entry))]

    def put_keyframes(self, entries: Sequence[tuple[float, float]]) -> None:
        self._put_array("filepositions", [offset for offset, _ in entries])
        self._put_array("times", [seconds for _, seconds in entries])

    def get(self, name: str) -> float:
        place = self._number_place(name)
        return _NUMBER.unpack(self.tag[place])[0] if place else 0.0

    def put(self, name: str, value: float) -> None:
        if place := self._number_place(name):
            self.tag[place] = _NUMBER.pack(value)

    def fit(self, name: str, held: float, kept: float) -> None:
        self.put(name, fitted(self.get(name), held, kept))

    def _find(self, name: str, mark: bytes, size: int) -> re.Match[bytes] | None:
        key = re.escape(len(name).to_bytes(2) + name.encode())
        value = b"(%b.{%d})" % (re.escape(mark), size)
        return re.search(key + value, bytes(self.tag[:-TRAILER_SIZE]), re.DOTALL)

    def _number_place(self, name: str) -> slice | None:
        found = self._find(name, _NUMBER_MARK, 8)
        return slice(*found.span(1)) if found else None

    def _array_place(self, name: str) -> slice | None:
        if not (found := self._find(name, _ARRAY_MARK, 4)):
            return None
        stop = found.end() + int.from_bytes(found[1][1:]) * _NUMBER.size
        return slice(found.end(), stop) if stop <= len(self.tag) - TRAILER_SIZE else None

    def _array(self, name: str) -> list[float]:
        place = self._array_place(name)
        return [number for (number,) in _NUMBER.iter_unpack(self.tag[place])] if place else []

    def _put_array(self, name: str, numbers: Sequence[float]) -> None:
        if not (place := self._array_place(name)):
            return
        before = len(self.tag)
        Field(place.start - 4, 4).put(self.tag, len(numbers))
        self.tag[place] = b"".join(map(_NUMBER.pack, numbers))
        _TAG_SIZE.put(self.tag, len(self.tag) - HEADER_SIZE - TRAILER_SIZE)
        trailer = Field(len(self.tag) - TRAILER_SIZE, TRAILER_SIZE)
        trailer.put(self.tag, trailer.get(self.tag) + len(self.tag) - before)
