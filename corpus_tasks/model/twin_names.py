"""The names of the files in twins/.

A twin's name ends in a short hash of its own bytes. So it does not depend on which other twins
there are or which came first, two maintainers never give one name to two files, and a new twin
never takes the place of one that a baseline pins.
"""

import os

RECIPE_SUFFIX = ".json"  # added to the twin's whole name
# No date has this many digits, so a private file is unlikely to look like a twin.
HASH_DIGITS = 7


def twin_name(telling: str, digest: str) -> str:
    """Return the name of the twin with these bytes, from a telling one such as "hevc-hdr10.mkv"."""
    stem, extension = os.path.splitext(telling)
    return f"{stem}-{digest[:HASH_DIGITS]}{extension}"


def is_named_for(name: str, digest: str) -> bool:
    """Return whether a twin of this name has these bytes, and so has not been changed."""
    return os.path.splitext(name)[0].endswith(f"-{digest[:HASH_DIGITS]}")
