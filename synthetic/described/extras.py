"""These are the fixed contents of a described file's tags, chapters and attachments."""

from collections.abc import Iterable

from synthetic.described.words import TAG_VALUE, Attached
from synthetic.mux import FONT, Attachment
from synthetic.streams import Picture, PngPicture, Verbatim

ATTACHED: dict[Attached, Attachment] = {
    "font": FONT,
    "jpeg": Attachment(Picture((48, 48)), "cover.jpg", "image/jpeg"),
    "png": Attachment(PngPicture((48, 48)), "cover.png", "image/png"),
    "text": Attachment(Verbatim(TAG_VALUE.encode()), "notes.txt", "text/plain"),
}
# Muxers leave these tags out unless their values have the right form.
_FORMAL_VALUES = {
    "date": "2000",
    "track": "1",
    "language": "eng",
    "location": "+00.0000+000.0000/",
    "creation_time": "2000-01-01T00:00:00Z",
}


def tag_values(keys: Iterable[str]) -> dict[str, str]:
    return {key: _FORMAL_VALUES.get(key, TAG_VALUE) for key in keys}


def chapter_times(count: int, seconds: float) -> list[tuple[float, float]]:
    """Return the start and the end of each of `count` chapters of one length."""
    return [(seconds * number / count, seconds * (number + 1) / count) for number in range(count)]
