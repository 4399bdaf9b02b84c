"""Reading the variable-length fields of parameter sets and slice headers."""

from synthetic.bitstream.nal import unescape
from synthetic.errors import BadBitstream


class Bits:
    """The bits of a NAL unit's payload, read from the front."""

    def __init__(self, escaped: bytes) -> None:
        payload = unescape(escaped)
        self._value = int.from_bytes(payload)
        self._left = len(payload) * 8

    def take(self, count: int) -> int:
        """u(n) in the standards."""
        if count > self._left:
            raise BadBitstream("a header ends too soon: it is damaged, or of another codec")
        self._left -= count
        return self._value >> self._left & (1 << count) - 1

    def unsigned(self) -> int:
        """ue(v): an Exp-Golomb code."""
        zeros = 0
        while not self.take(1):
            zeros += 1
        return (1 << zeros) - 1 + self.take(zeros)

    def signed(self) -> int:
        """se(v)."""
        code = self.unsigned()
        return (code + 1) // 2 if code % 2 else -code // 2
