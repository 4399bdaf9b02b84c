"""These fixtures are clean media under names that break tools."""

import os

from synthetic.fixture import Fixture, PlexCleanerFindings
from synthetic.library.shorthand import CLEAN, plexcleaner, probe


def _named(name: str, summary: str, file_name: str, seen: PlexCleanerFindings) -> Fixture:
    return Fixture(name, summary, CLEAN, probe(), seen, awkward_name=file_name)


FIXTURES = (
    Fixture(
        "upper-case-extension",
        "named .MKV",
        CLEAN,
        probe("Upper-case extension"),
        plexcleaner("Verified FileReNamed", "Uppercase file extension"),
        extension="MKV",
    ),
    _named(
        "name-brackets",
        "square brackets, which globs read as a set",
        "name [brackets].mkv",
        plexcleaner("Verified"),
    ),
    _named(
        "name-quotes", "double quotes", 'name "quotes".mkv', plexcleaner("", failed="GetMediaProps")
    ),
    _named(
        "name-punctuation",
        "what shells, templates and URLs read as syntax",
        "nämé: it's 100% {a=b} $x & y.mkv",
        plexcleaner("Verified"),
    ),
    _named(
        "name-dash", "a leading dash, like an option", "-name-dash.mkv", plexcleaner("Verified")
    ),
    _named(
        "name-at-sign",
        "a leading @, like mkvmerge's option files",
        "@name-at-sign.mkv",
        plexcleaner("Verified"),
    ),
    _named(
        "name-long",
        "253 characters, with no room for a suffix",
        "name-long-".ljust(249, "x") + ".mkv",
        plexcleaner("", failed="GetMediaProps"),
    ),
    _named(
        "name-not-utf8",
        "the byte 0xE9 on its own",
        os.fsdecode(b"name-not-utf8-\xe9.mkv"),
        plexcleaner("", failed="File.Exists"),
    ),
)
