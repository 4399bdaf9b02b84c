"""This module reads the size of uncompressed sound's packets from its sample description."""

import struct

from corpus_tasks.errors import CannotCut

# By format, these are the ticks in a packet and its bytes for each channel, where they are fixed.
_FIXED_PACKETS = {
    b"ulaw": (1, 1),
    b"alaw": (1, 1),
    b"in24": (1, 3),
    b"in32": (1, 4),
    b"fl32": (1, 4),
    b"fl64": (1, 8),
    b"ima4": (64, 34),
    b"MAC3": (6, 2),
    b"MAC6": (6, 1),
}
_PLAIN_FORMATS = {b"raw ", b"twos", b"sowt", b"NONE", b"ipcm", b"\0\0\0\0"}


def packet_shape(stsd: bytes) -> tuple[int, int]:
    """Return the ticks and bytes of a packet. QuickTime's old tables give 1 as every size."""
    kind, version, channels, bits = struct.unpack_from(">4s8xH6xHH", stsd, 12)
    ticks = size = 0
    if version == 2:
        size, ticks = struct.unpack_from(">II", stsd, 72)
    elif kind in _FIXED_PACKETS:
        ticks, size = _FIXED_PACKETS[kind][0], _FIXED_PACKETS[kind][1] * channels
    elif kind in _PLAIN_FORMATS:
        ticks, size = 1, bits // 8 * channels
    elif version == 1:
        ticks, size = struct.unpack_from(">I4xI", stsd, 44)
    if not (ticks and size):
        raise CannotCut("the file's sound is in QuickTime's old layout, and of an unknown format")
    return ticks, size
