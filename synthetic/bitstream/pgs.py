"""This module writes Blu-ray's bitmap subtitles (PGS) as a .sup file. ffmpeg has no encoder."""

import struct
from collections.abc import Iterable

from media_common.mpeg_clock import TICKS_PER_SECOND

SCREEN = (720, 480)  # VobSub and DVB, to which ffmpeg converts these, allow this size too.
_X, _Y, _WIDTH, _HEIGHT = 300, 400, 120, 16
_PALETTE, _OBJECT, _COMPOSITION, _WINDOW, _END = 0x14, 0x15, 0x16, 0x17, 0x80
_EPOCH_START = 0x80
_WHITE = bytes([1, 235, 128, 128, 255])  # The entry's number, Y, Cr, Cb, and opacity.
_THE_WINDOW = struct.pack(">BBHHHH", 1, 0, _X, _Y, _WIDTH, _HEIGHT)


def bars(cues: Iterable[tuple[float, float]]) -> bytes:
    """Return a file that shows a white bar from each start to each end, in seconds."""
    return b"".join(
        _display_set(second, 2 * number + clears, clears)
        for number, cue in enumerate(cues)
        for clears, second in zip((False, True), cue, strict=True)
    )


def _display_set(second: float, number: int, clears: bool) -> bytes:
    state, objects = (0, 0) if clears else (_EPOCH_START, 1)
    composition = struct.pack(">HHBHBBBB", *SCREEN, 0x10, number, state, 0, 0, objects)
    composition += struct.pack(">HBBHH", 0, 0, 0, _X, _Y) * objects
    segments = [(_COMPOSITION, composition), (_WINDOW, _THE_WINDOW)]
    if not clears:
        segments += [(_PALETTE, bytes(2) + _WHITE), (_OBJECT, _bar())]
    ticks = round(second * TICKS_PER_SECOND)
    return b"".join(
        struct.pack(">2sIIBH", b"PG", ticks, 0, kind, len(body)) + body
        for kind, body in (*segments, (_END, b""))
    )


def _bar() -> bytes:
    line = struct.pack(">BHB", 0, 0xC000 | _WIDTH, 1) + bytes(2)  # One run of colour 1.
    picture = struct.pack(">HH", _WIDTH, _HEIGHT) + line * _HEIGHT
    return b"\0\0\0\xc0" + len(picture).to_bytes(3) + picture  # Object 0, whole in one segment.
