"""This module packs fields of any width into bytes."""

from collections.abc import Sequence

import bitstruct

Field = tuple[int, int]  # Width in bits, and value.


def unsigned(value: int) -> Field:
    """Return the Exp-Golomb code that the standards call ue(v)."""
    return 2 * (value + 1).bit_length() - 1, value + 1


def packed(fields: Sequence[Field]) -> bytes:
    """Return the fields in order, with zeros to fill the last byte."""
    layout = "".join(f"u{width}" for width, _ in fields)
    data: bytes = bitstruct.pack(layout, *(value for _, value in fields))
    return data
