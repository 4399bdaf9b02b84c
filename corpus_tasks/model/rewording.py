"""Tells a message that was reworded from one that says something else.

A rewording passes the check, so the measure is strict: a doubtful pair counts as a change.
"""

import re
from collections.abc import Set

# This share of the content words must stay, where words were only added or only dropped.
_KEPT_OF_LONGER = 0.6
# A word that replaces another is likelier to change the meaning.
_KEPT_OF_SWAPPED = 0.75

_NEGATION = "not"
_FILLERS = """
    a an and are as at be been but by can could did do does during for from had has have here in
    into is it its of on or s some that the there this to was were when while will with
    n error errors warning warn
"""
_SYNONYMS = (
    "not cannot cant couldnt didnt doesnt fail failure isnt never no unable wasnt without",
    "invalid bad broken corrupt corruption damaged illegal incorrect malformed wrong",
    "missing absent lack",
    "detect find found",
    "again re",
    "track stream",
    "frame picture",
    "skip ignore",
    "unsupported unhandled",
    "unknown unrecognized unrecognised",
    "timestamp timecode",
)
# Where one of these takes the place of another, the message is about something else.
_CONTRASTS = """
    video audio subtitle data chapter attachment input output read write open close encode decode
    encoder decoder mux demux muxer demuxer before after start end first last small large short
    long low high few many early late min max minimum maximum add remove set clear enable disable
    valid invalid missing duplicate unsupported supported dts pts default forced width height
"""
_CONTEXT = re.compile(r"\[[^\[\]]*\]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|ly|(?<!s)s)\Z")


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w\w)([a-z])\1\Z", r"\1", _ENDING.sub("", word))


_MEANINGS = {_stem(word): _stem(line.split()[0]) for line in _SYNONYMS for word in line.split()}
_FILLER_WORDS = frozenset(_FILLERS.split())
_CONTRASTING = frozenset(map(_stem, _CONTRASTS.split()))


def closeness(old: str, new: str) -> float:
    """Return the share of words kept if one shape is a rewording of the other, and else 0."""
    contexts = [_CONTEXT.findall(message) for message in (old, new)]
    before, after = _content_words(old), _content_words(new)
    lost, gained = before - after, after - before
    if all(contexts) and contexts[0] != contexts[1]:
        return 0
    if _NEGATION in lost | gained or (_names_a_thing(lost) and _names_a_thing(gained)):
        return 0
    kept = len(before & after) / max(len(before), len(after), 1)
    return kept if kept >= (_KEPT_OF_SWAPPED if lost and gained else _KEPT_OF_LONGER) else 0


def _content_words(message: str) -> frozenset[str]:
    words = re.findall(r"[^\W_]+", re.sub("['\u2019](?=t\\b)", "", message.lower()))
    stems = (_stem(word) for word in words if word not in _FILLER_WORDS)
    return frozenset(_MEANINGS.get(stem, stem) for stem in stems)


def _names_a_thing(words: Set[str]) -> bool:
    """Return whether a word is a contrasting one, or a name with a digit, such as h264."""
    return any(word in _CONTRASTING or re.search(r"\d", word) for word in words)
