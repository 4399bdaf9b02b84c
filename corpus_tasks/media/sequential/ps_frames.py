"""This module finds where a stream can begin or end inside a packet of a program stream."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus_tasks.media.sequential import mpeg_audio
from corpus_tasks.media.sequential.ps_packets import AUDIO, TICKS, Packet

_PICTURE, _SEQUENCE, _GROUP = 0x00, 0xB3, 0xB8
_VIDEO_CODE = re.compile(rb"\0\0\x01[\0\xb3\xb8]")
_LONGEST_SEQUENCE_HEADER = 4096  # with its extensions and user data
_FRAME_RATES = (0, 24 / 1.001, 24, 25, 30 / 1.001, 30, 50, 60 / 1.001, 60)
_AC3, _DTS = range(0x80, 0x88), range(0x88, 0x90)
_AC3_START = re.compile(rb"\x0b\x77..([\x00-\x25\x40-\x65\x80-\xa5])[\x30-\x47]", re.DOTALL)
_AC3_RATES = (48_000, 44_100, 32_000)
_DTS_START = re.compile(rb"\x7f\xfe\x80\x01(..)", re.DOTALL)


class Boundary(NamedTuple):
    """A boundary is the start of a frame in a packet's payload."""

    at: int
    stamps: tuple[int, int]  # the PTS and the DTS
    lacking: bytes = b""  # the sequence header, if a stream that begins here must be given one


class VideoParser:
    """A video parser follows one stream of MPEG-1 or MPEG-2 video from packet to packet."""

    def __init__(self) -> None:
        self._sequence = self._unfinished = b""
        self._frame_ticks = 0.0
        self._is_reordered = False
        self._has_header_open = False  # whether a header is still waiting for its picture

    def boundaries(self, packet: Packet) -> Iterator[Boundary]:
        """Yield the headers that lie wholly in the packet, with the I picture that they begin."""
        data, pictures, start = packet.payload, 0, None
        self._is_reordered |= len(set(packet.stamps)) > 1
        if self._unfinished:
            self._take_sequence(self._unfinished + data)
        for code in _VIDEO_CODE.finditer(data):
            at, kind = code.start(), code[0][3]
            if kind == _SEQUENCE:
                self._take_sequence(data[at:])
            if kind != _PICTURE:
                start = start if self._has_header_open else at
                self._has_header_open = True
                continue
            header = int.from_bytes(data[at + 4 : at + 6].ljust(2, b"\0"))
            if start is not None and header >> 3 & 7 == 1 and packet.stamps and self._sequence:
                lacking = b"" if data[start + 3] == _SEQUENCE else self._sequence
                yield Boundary(start, self._stamps(packet, pictures, header >> 6), lacking)
            pictures, start, self._has_header_open = pictures + 1, None, False

    def _take_sequence(self, data: bytes) -> None:
        """Keep the sequence header with which `data` begins, once its end has come."""
        end = _VIDEO_CODE.search(data, 4)
        self._unfinished = b"" if end else data[:_LONGEST_SEQUENCE_HEADER]
        header = data[: end.start()] if end else b""
        if len(header) > 7 and 0 < (code := header[7] & 15) < len(_FRAME_RATES):
            self._sequence, self._frame_ticks = header, TICKS / _FRAME_RATES[code]

    def _stamps(self, packet: Packet, pictures_before: int, place_in_group: int) -> tuple[int, int]:
        if not pictures_before:
            return packet.stamps[0], packet.stamps[-1]
        decoded = packet.stamps[-1] + round(pictures_before * self._frame_ticks)
        return decoded + round((place_in_group + self._is_reordered) * self._frame_ticks), decoded


def other_boundaries(packet: Packet) -> Iterator[Boundary]:
    """Yield the frames of sound. Any other stream is taken to begin a frame at each timestamp."""
    if not packet.stamps:
        return
    time = float(packet.stamps[0])
    for at, seconds in _frames(packet):
        yield Boundary(at, (round(time), round(time)))
        time += seconds * TICKS


def _frames(packet: Packet) -> list[tuple[int, float]]:
    data, (code, number) = packet.payload, packet.stream
    if code in AUDIO:
        chains = (_mpeg_frames(data, sync.start()) for sync in mpeg_audio.SYNC.finditer(data))
        return next(filter(None, chains), [])
    if number in _AC3:
        return [(m.start(), 1536 / _AC3_RATES[m[1][0] >> 6]) for m in _AC3_START.finditer(data)]
    if number in _DTS:
        blocks = ((m.start(), int.from_bytes(m[1]) >> 2 & 0x7F) for m in _DTS_START.finditer(data))
        return [(at, (count + 1) * 32 / 48_000) for at, count in blocks]
    return [(0, 0)]


def _mpeg_frames(data: bytes, at: int) -> list[tuple[int, float]]:
    """Return the frames from `at` on, if two or more of one kind fill the rest of the data."""
    frames, kind = [], data[at : at + 2]
    while at + 4 <= len(data):
        if not (
            data.startswith(kind, at) and (header := mpeg_audio.parse_header(data[at : at + 4]))
        ):
            return []
        frames.append((at, header.samples / header.rate))
        at += header.size
    return frames if len(frames) > 1 else []
