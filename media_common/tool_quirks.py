"""These quirks of ffmpeg and mkvmerge concern everything that writes a file with them."""

import re

# mkvmerge exits with this code when it has warned, and has still written its output.
MKVMERGE_WARNED = 1
# mkvmerge 77 and later sort tracks by type unless told an order. Told only that the first track
# comes first, every version takes the rest as they come.
KEEP_TRACK_ORDER = ("--track-order", "0:0")

_UNFINISHED = re.compile(r"^Error (writing trailer of|closing file) ", re.MULTILINE)


def left_unfinished(stderr: str) -> bool:
    """Return whether ffmpeg 5 could not write the end of its output. It exits with 0 even so."""
    return bool(_UNFINISHED.search(stderr))
