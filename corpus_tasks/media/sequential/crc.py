"""This module computes the checksums of FLAC, MP3 and Ogg."""

import zlib

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_POLYNOMIAL_8, _POLYNOMIAL_16 = 0x107, 0x18005


def _remainder(value: int, polynomial: int) -> int:
    while (excess := value.bit_length() - polynomial.bit_length()) >= 0:
        value ^= polynomial << excess
    return value


_TABLE_8 = [_remainder(byte << 8, _POLYNOMIAL_8) for byte in range(256)]
_TABLE_16 = [_remainder(byte << 16, _POLYNOMIAL_16) for byte in range(256)]


def crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = _TABLE_8[crc ^ byte]
    return crc


def crc16(data: bytes, crc: int = 0) -> int:
    """Return the checksum of FLAC and MPEG audio frames, going on from `crc`."""
    for byte in data:
        crc = (crc & 0xFF) << 8 ^ _TABLE_16[crc >> 8 ^ byte]
    return crc


def crc16_after_zeros(crc: int, count: int) -> int:
    """Return `crc16(bytes(count), crc)`, in a time that hardly grows with the count."""
    factor = 1 << 8
    while count:
        if count & 1:
            crc = _product(crc, factor)
        factor, count = _product(factor, factor), count >> 1
    return crc


def _product(a: int, b: int) -> int:
    product = 0
    for bit in range(16):
        product ^= (b >> bit & 1) * a << bit
    return crc16((product >> 16).to_bytes(2)) ^ product & 0xFFFF


def lame_crc16(data: bytes, crc: int = 0) -> int:
    """Return the checksum of a LAME tag, which takes the bits of `crc16` in the other order."""
    return _mirrored(crc16(data.translate(_MIRRORED), _mirrored(crc, 2)), 2)


def ogg_crc32(data: bytes) -> int:
    """Return a page's checksum, which is zlib's with the bits in the other order, not inverted."""
    return _mirrored(zlib.crc32(data.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF, 4)


def _mirrored(value: int, size: int) -> int:
    return int.from_bytes(value.to_bytes(size).translate(_MIRRORED), "little")
