"""Which files of a collection count as its media."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from corpus_tasks.engine.files import PARTIAL_PREFIX
from corpus_tasks.model.layout import ACCEPTED, BASELINE, CATALOG, COVERAGE, RULES
from corpus_tasks.model.settings import SampleSettings

_VIDEO = """
    264 265 3g2 3gp asf av1 avc avi divx dv dvr-ms evo f4v flv h264 h265 hevc ivf m1v m2p m2t m2ts
    m2v m4s m4v mjpeg mk3d mkv mod mov mp4 mpe mpeg mpg mpv mts mxf nut obu ogm ogv qt rm rmvb tod
    tp trp ts vc1 vob vro webm wmv wtv xvid y4m
"""
_AUDIO = """
    aac ac3 aif aiff alac amr ape au caf dff dsf dts dtshd eac3 ec3 flac m4a m4b mka mks mlp mp2 mp3
    mpa mpc oga ogg opus ra spx thd tta w64 wav weba wma wv
"""
MEDIA_EXTENSIONS = frozenset((_VIDEO + _AUDIO).split())

OUR_FILES = frozenset({CATALOG, COVERAGE, RULES, BASELINE})
# A title may start with an ellipsis. The others are where storage keeps thumbnails and the deleted.
_HIDDEN = re.compile(r"/(?:\.[^.]|(?:@eaDir|#recycle|\$RECYCLE\.BIN|__MACOSX)/)")


def sort_out(names: Iterable[str], settings: SampleSettings) -> tuple[list[str], int]:
    """The media among these relative paths, in order, and how many other files there are."""
    theirs = [name for name in names if not _is_ours(name)]
    media = [name for name in theirs if _looks_like_media(name) or _matches(name, settings.include)]
    if settings.exclude:
        media = [name for name in media if not _matches(name, settings.exclude)]
    return sorted(media), len(theirs) - len(media)


def _is_ours(name: str) -> bool:
    return name in OUR_FILES or PARTIAL_PREFIX in name or name.startswith(f"{ACCEPTED}/")


def _looks_like_media(name: str) -> bool:
    stem, _, extension = name.rpartition(".")
    return bool(stem) and extension.lower() in MEDIA_EXTENSIONS and not _HIDDEN.search("/" + name)


def _matches(name: str, globs: tuple[str, ...]) -> bool:
    """A glob may fit the path or the base name, in any letter case. So may the name as it is."""
    forms = (name.lower(), name.rpartition("/")[2].lower())
    return any(
        form == glob or fnmatchcase(form, glob) for glob in map(str.lower, globs) for form in forms
    )
