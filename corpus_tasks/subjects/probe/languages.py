"""Judges a language tag: an IETF tag (BCP 47), or the three letters that most containers hold."""

import re

from corpus_tasks.subjects.probe.detections import Detection
from media_common.languages import LANGUAGE_CODES

_WELL_FORMED = re.compile(r"([a-z]{2,8}|[xi](?=-))(-[a-z0-9]{1,8})*")
_FOR_LOCAL_USE = re.compile(r"q[a-t][a-z]")


def language_fault(tag: str) -> Detection | None:
    language = tag.lower().partition("-")[0]
    if not tag or language == "und":
        return Detection.MISSING_LANGUAGE
    if not (tag.isascii() and _WELL_FORMED.fullmatch(tag.lower())):
        return Detection.INVALID_LANGUAGE
    if language in LANGUAGE_CODES or _FOR_LOCAL_USE.fullmatch(language):
        return None
    return Detection.UNKNOWN_LANGUAGE
