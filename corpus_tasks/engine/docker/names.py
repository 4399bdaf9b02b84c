"""Splits an image's name into its parts."""

import re

_TAG_AND_DIGEST = re.compile(r"(:[^:/@]*)?(@.*)?$")
_IMPLIED_PREFIX = re.compile(r"^((index\.)?docker\.io/)?(library/)?")


def repository(reference: str) -> str:
    """Return the name without its tag and its digest."""
    return _TAG_AND_DIGEST.sub("", reference, count=1)


def short_repository(reference: str) -> str:
    """Return the repository as Docker prints it, so that two spellings of one compare equal."""
    return _IMPLIED_PREFIX.sub("", repository(reference))
