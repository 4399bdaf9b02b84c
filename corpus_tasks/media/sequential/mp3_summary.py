"""This module edits the Xing, Info or VBRI frame, which sums up the frames of an MP3 file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from corpus_tasks.media.sequential.crc import lame_crc16
from corpus_tasks.media.sequential.fields import Field
from corpus_tasks.media.sequential.mpeg_audio import Header

CONTENTS_SIZE = 100
_VBRI_AT, _LAME_SIZE = 36, 36
_LAME_WRITERS = (b"LAME", b"Lavf", b"Lavc")
_DECODER_DELAY = 529


class Amount(NamedTuple):
    """An amount is some frames, and their bytes with those of the summary."""

    frames: int
    size: int


class Summary:
    """A summary is a frame that has counts, and perhaps a table of contents and a LAME tag."""

    def __init__(self, data: bytes, at: int) -> None:
        self.data = bytearray(data)
        self._is_vbri = data[at : at + 4] == b"VBRI"
        self._fields = {"size": Field(at + 10, 4), "frames": Field(at + 14, 4)}
        self._lame = 0
        if not self._is_vbri:
            flags, at, self._fields = Field(at + 4, 4).get(data), at + 8, {}
            parts = {"frames": 4, "size": 4, "contents": CONTENTS_SIZE, "quality": 4}
            for bit, (name, size) in enumerate(parts.items()):
                if flags >> bit & 1:
                    self._fields[name], at = Field(at, size), at + size
            if data[at : at + 4] in _LAME_WRITERS and at + _LAME_SIZE <= len(data):
                self._lame = at

    @classmethod
    def find(cls, data: bytes, header: Header) -> Self | None:
        at = 4 + header.side_size
        if header.layer == 3 and data[at : at + 4] in (b"Xing", b"Info"):
            return cls(data, at)
        return cls(data, _VBRI_AT) if data[_VBRI_AT : _VBRI_AT + 4] == b"VBRI" else None

    @property
    def skipped(self) -> int:
        """Return how many samples a player leaves out at the start."""
        return (Field(self._lame + 21, 2).get(self.data) >> 4) + _DECODER_DELAY if self._lame else 0

    def claim(self, name: str) -> int:
        return self._fields[name].get(self.data) if name in self._fields else 0

    def fit(
        self, held: Amount, kept: Amount, starts: Sequence[int], sound: Iterable[bytes]
    ) -> None:
        """Describe a clip. `starts` has the offset of each hundredth, and `sound` the frames."""
        before = bytes(self.data)
        for name in self._fields.keys() & Amount._fields:
            self._fields[name].fit(self.data, getattr(held, name), getattr(kept, name))
        if contents := self._fields.get("contents"):
            contents.put(self.data, int.from_bytes(bytes(at * 256 // kept.size for at in starts)))
        if self._is_vbri:
            Field(_VBRI_AT + 18, 2).put(self.data, 0)  # Its table is optional, so it is emptied.
        if self._lame:
            Field(self._lame + 28, 4).fit(self.data, held.size, kept.size)
            crc = 0
            for chunk in sound:
                crc = lame_crc16(chunk, crc)
            Field(self._lame + 32, 2).put(self.data, crc)
            own = Field(self._lame + 34, 2)
            error = own.get(before) ^ lame_crc16(before[: own.at])
            own.put(self.data, lame_crc16(bytes(self.data[: own.at])) ^ error)
