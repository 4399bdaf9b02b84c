"""This module makes CEA-608 closed captions on channel CC1, carried as ATSC A/53 user data.

A picture carries one pair of bytes. The text is a pop-on caption: loaded off screen, shown, and
erased at the end of its span.
"""

import textwrap

from synthetic.bitstream.sei import REGISTERED_USER_DATA, Message, Messages
from synthetic.errors import BadRecipe

DEFAULT_TEXT = "Hello, world"

# United States, ATSC, the identifier "GA94", and the type code of cc_data().
_A53_HEADER = b"\xb5\x00\x31GA94\x03"
_PROCESS_CC_DATA = 0xC0  # With the reserved bit before it.
_VALID_FIELD_1, _VALID_FIELD_2 = b"\xfc", b"\xfd"
_MARKER = b"\xff"

_NOTHING = b"\0\0"
_RESUME_LOADING = b"\x14\x20"
_ERASE_DISPLAYED = b"\x14\x2c"
_ERASE_LOADED = b"\x14\x2e"
_END_OF_CAPTION = b"\x14\x2f"
_ROWS_12_TO_15 = (b"\x13\x40", b"\x13\x60", b"\x14\x40", b"\x14\x60")
_COLUMNS = 32

# The basic character set is ASCII, but for ten letters in the place of punctuation.
_REPLACED = dict(zip(b"*\\^_`{|}~\x7f", "áéíóúç÷Ññ█", strict=True))
_CODES = {_REPLACED.get(code, chr(code)): code for code in range(0x20, 0x80)}


def captions(text: str, pictures: range) -> Messages:
    """Return caption data for every one of `pictures`, which shows `text` as early as it can."""
    pairs = _pop_on(text)
    if len(pictures) <= len(pairs):
        raise BadRecipe(
            f"the caption {text!r} needs {len(pairs) + 1} pictures, and has {len(pictures)}: "
            "shorten it, or give it longer"
        )
    schedule = dict(zip(pictures, pairs, strict=False)) | {pictures[-1]: _ERASE_DISPLAYED}

    def message(picture: int) -> Message | None:
        return _cc_data(schedule.get(picture, _NOTHING)) if picture in pictures else None

    return message


def _pop_on(text: str) -> list[bytes]:
    lines = textwrap.wrap(text, _COLUMNS)
    if not 1 <= len(lines) <= len(_ROWS_12_TO_15):
        raise BadRecipe(
            f"a caption must be 1 to 4 lines of {_COLUMNS} characters, not {len(lines)}"
        )
    if unknown := sorted(set("".join(lines)) - _CODES.keys()):
        raise BadRecipe(f"CEA-608's basic characters lack {' '.join(unknown)}: reword the caption")
    pairs = [_RESUME_LOADING, _ERASE_LOADED]
    for row, line in zip(_ROWS_12_TO_15[-len(lines) :], lines, strict=True):
        codes = bytes(_CODES[character] for character in line)
        pairs += [row, *(codes[at : at + 2].ljust(2, b"\0") for at in range(0, len(codes), 2))]
    return [*pairs, _END_OF_CAPTION]


def _cc_data(pair: bytes) -> Message:
    triples = (_VALID_FIELD_1 + _odd_parity(pair), _VALID_FIELD_2 + _odd_parity(_NOTHING))
    head = bytes([_PROCESS_CC_DATA | len(triples)]) + _MARKER
    return Message(REGISTERED_USER_DATA, _A53_HEADER + head + b"".join(triples) + _MARKER)


def _odd_parity(pair: bytes) -> bytes:
    return bytes(code if code.bit_count() % 2 else code | 0x80 for code in pair)
