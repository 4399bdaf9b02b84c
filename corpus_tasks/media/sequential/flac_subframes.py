"""This module measures a FLAC frame's subframes, which is the only way to tell where it ends."""

# These channel codes store a difference, which takes one more bit, in the channel named.
_SIDE_CHANNEL = {8: 1, 9: 0, 10: 1}
_CONSTANT, _VERBATIM, _FIXED, _LINEAR = 0, 1, range(8, 13), range(32, 64)


class _Bits:
    """The bits are read from the front. Reading past their end raises ValueError."""

    def __init__(self, data: bytes) -> None:
        self._text = f"{int.from_bytes(data):0{8 * len(data)}b}"
        self.at = 0

    def read(self, count: int) -> int:
        self.skip(count)
        return int(self._text[self.at - count : self.at], 2)

    def skip(self, count: int) -> None:
        self.at += count
        if count < 0 or self.at > len(self._text):
            raise ValueError

    def skip_rice_codes(self, count: int, parameter: int) -> None:
        at, index, step = self.at, self._text.index, parameter + 1
        for _ in range(count):
            at = index("1", at) + step
        self.at = at


def subframes_size(body: bytes, samples: int, channel_code: int, depth: int) -> int | None:
    """Return how many bytes of `body` are subframes, or None if they are cut off or invalid."""
    bits = _Bits(body)
    try:
        for own_depth in _depths(channel_code, depth):
            _skip_subframe(bits, samples, own_depth)
    except ValueError:
        return None
    return (bits.at + 7) // 8


def silent_subframes(channel_code: int, depth: int) -> bytes:
    """Return subframes of the constant zero, which are all zeros themselves."""
    return bytes((sum(8 + own_depth for own_depth in _depths(channel_code, depth)) + 7) // 8)


def _depths(channel_code: int, depth: int) -> list[int]:
    side = _SIDE_CHANNEL.get(channel_code)
    return [depth + (at == side) for at in range(channel_code + 1 if side is None else 2)]


def _skip_subframe(bits: _Bits, samples: int, depth: int) -> None:
    kind = bits.read(7)
    if bits.read(1):  # The number of wasted bits follows, in unary.
        start = bits.at
        bits.skip_rice_codes(1, 0)
        depth -= bits.at - start
    if kind in (_CONSTANT, _VERBATIM):
        bits.skip(depth * (samples if kind == _VERBATIM else 1))
    elif kind in _FIXED:
        order = kind - _FIXED.start
        bits.skip(depth * order)
        _skip_residual(bits, samples, order)
    elif kind in _LINEAR:
        order = kind - _LINEAR.start + 1
        bits.skip(depth * order)
        bits.skip(5 + (bits.read(4) + 1) * order)
        _skip_residual(bits, samples, order)
    else:
        raise ValueError


def _skip_residual(bits: _Bits, samples: int, order: int) -> None:
    width = 4 + bits.read(2)
    partitions = 1 << bits.read(4)
    for partition in range(partitions):
        count = samples // partitions - (0 if partition else order)
        if (parameter := bits.read(width)) == (1 << width) - 1:
            bits.skip(count * bits.read(5))
        else:
            bits.skip_rice_codes(count, parameter)
