"""This module computes the CRC-32 of ISO/IEC 13818-1, which ends each table of a TS."""

_POLYNOMIAL = 0x104C11DB7


def mpeg_crc32(data: bytes) -> int:
    """Return the checksum, which is 0 for data that ends in its own."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (_POLYNOMIAL if crc >> 31 else 0)
    return crc
