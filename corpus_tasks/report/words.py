"""Formats sizes, times, ratios and names as people read them."""

import re
from collections.abc import Iterable

# Control characters could drive a terminal, and a name that is not UTF-8 cannot be printed.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.{int(count < 99.95 and unit != 'B')}f} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def spans(windows: Iterable[tuple[float, float]]) -> str:
    return ", ".join(f"{clock(start)}-{clock(end)}" for start, end in windows)


def ratio(before: int, after: int) -> str:
    return times(before / after if after else 1)


def times(factor: float) -> str:
    return f"{factor:,.{int(factor < 10)}f}x"
