"""This module names outputs without the parts that change between samples or between runs."""

import os
import re
from pathlib import PurePath

from corpus_tasks.model.outputs import NUMBER_WORD

_EXTENSION = re.compile(r"\.\d?[A-Za-z][A-Za-z\d]{0,4}\Z")
# This matches a UUID, a long hexadecimal number with a digit in it, or a decimal number.
_NUMBER = re.compile(
    r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?<![a-z\d])(?=[a-f]*\d)[\da-f]{8,}(?![a-z\d])"
    r"|\d+",
    re.IGNORECASE | re.ASCII,
)
# A shorter stem turns up inside other words and numbers by chance.
_DISTINCT_STEM = 5


def copy_name(sample_name: str) -> str:
    """Return the name of the subject's copy, such as `{stem}.mkv`."""
    return _as_text("{stem}" + PurePath(sample_name).suffix)


def output_name(relative: PurePath, sample_name: str) -> str:
    """Return the path with `{stem}` for the sample's stem, and `{n}` for each number."""
    stem = PurePath(sample_name).stem
    path = relative.as_posix()
    extension = found[0] if (found := _EXTENSION.search(path)) and relative.name != stem else ""
    pieces = _stem_pattern(stem).split(path.removesuffix(extension))
    return _as_text("{stem}".join(_NUMBER.sub(NUMBER_WORD, piece) for piece in pieces) + extension)


def in_counting_order(path: PurePath) -> list[tuple[int, str]]:
    """Return a sort key that puts `9.ts` before `10.ts`."""
    return [(len(piece), piece) for piece in re.split(r"(\d+)", str(path))]


def _stem_pattern(stem: str) -> re.Pattern[str]:
    letter_or_digit, letter = r"[^\W_]", r"[^\W\d_]"
    after = letter_or_digit if stem[-1:].isdigit() and len(stem) < _DISTINCT_STEM else letter
    return re.compile(f"(?<!{letter_or_digit}){re.escape(stem)}(?!{after})")


def _as_text(name: str) -> str:
    """Return a name that JSON can hold: a byte that is not UTF-8 is written as an escape."""
    return os.fsencode(name).decode(errors="backslashreplace")
