"""This module reads the numbers in a header, and makes them fit a clip."""

from typing import Literal, NamedTuple


def fitted(claimed: float, held: float, kept: float) -> float:
    """Return what a clip's header is to claim, so that it is as right or wrong as the sample's.

    The sample claims `claimed` and holds `held`, of which the clip has `kept`. A claim of zero
    means that the amount is unknown.
    """
    if claimed <= 0 or held <= 0:
        return claimed
    as_far_off = kept + claimed - held
    return as_far_off if as_far_off > 0 else kept * claimed / held


class Field(NamedTuple):
    """A field is the place of an unsigned number in a header."""

    at: int
    size: int
    order: Literal["big", "little"] = "big"

    @property
    def most(self) -> int:
        return (1 << 8 * self.size) - 1

    def get(self, header: bytes | bytearray) -> int:
        return int.from_bytes(header[self.at : self.at + self.size], self.order)

    def put(self, header: bytearray, value: int) -> None:
        """Store the low bits of `value`, unless the header is cut off before the field's end."""
        if self.at + self.size <= len(header):
            stored = (value & self.most).to_bytes(self.size, self.order)
            header[self.at : self.at + self.size] = stored

    def fit(self, header: bytearray, held: int, kept: int) -> None:
        """Store the `fitted` amount. No bits or all bits set, which mean unknown, stay."""
        if 0 < (claimed := self.get(header)) < self.most:
            amount = int(fitted(claimed, held, kept))
            self.put(header, min(max(amount, 1), self.most - 1))
