"""Lists the facts of a header that are no traits, yet may lead a tool down another path.

A file with a clue that no sample has is worth a run of the subject, but not yet a place in the
corpus. So clues are coarse enough that a large library has few, and leave out lengths, counts and
text.
"""

import re
from collections.abc import Iterator

from corpus_tasks.media.traits.naming import picture_format
from corpus_tasks.media.traits.summaries import Stream, Summary, seconds_in
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.model.traits import language_trait

_KINDS = ("video", "audio", "subtitle")
# Muxers write these of their own accord, and the last few are side data.
_USUAL_TAGS = re.compile(
    "title|encoder|creation_time|.*_brands?|minor_version|handler_name|vendor_id"
    "|cpb.*|display ?matrix|dovi .*|frame cropping|mastering .*|content light .*|audio service .*"
)
_TELLING_WORDS = re.compile(r"\b(forced|sdh|cc|commentary)\b", re.IGNORECASE)
_TELLING_FLAGS = ("forced", "hearing impaired", "comment")
_HIGH_KILOBITS = (20_000, 40_000, 80_000)
_UNEVEN_SECONDS = 2


def clues_in(summary: Summary, extension: str) -> Iterator[str]:
    """Yield the clues in a file's header. An error is worded as the finding that it may become."""
    container = summary.container
    yield f"{container} named {extension}"
    # The others quote the file's path.
    yield from (f"error: {shape_of(each)}" for each in summary.errors if "file:" not in each)
    yield from (f"over {limit} kb/s" for limit in _HIGH_KILOBITS if summary.kilobits > limit)
    yield from (f"{container} with {fact}" for fact in _layout(summary))
    yield from _track_relations(summary)
    for track in summary.tracks(*_KINDS):
        yield f"{container} with {track.codec}"
        yield from (f"{track.kind} {fact}" for fact in _labels(track))
    for video in summary.tracks("video"):
        yield from (f"{video.codec} in {trait}" for trait in picture_format(video))


def _layout(summary: Summary) -> Iterator[str]:
    tracks = summary.tracks(*_KINDS)
    yield from (f"{track.kind} first" for track in tracks[:1])
    yield from ["a title"] if summary.tags.get("title") else ()
    if not all(map(_USUAL_TAGS.fullmatch, summary.tags)):
        yield "tags"
    if not all(_USUAL_TAGS.fullmatch(tag) for track in tracks for tag in track.tags):
        yield "tags on tracks"


def _track_relations(summary: Summary) -> Iterator[str]:
    """Yield the clues in how a file's tracks go together."""
    for kind in _KINDS:
        if len(tracks := summary.tracks(kind)) > 1:
            yield f"several {kind} tracks"
            yield f"{min(sum(each.has('default') for each in tracks), 2)} default {kind} tracks"
            alike = {(each.codec, each.language, each.tags.get("title")) for each in tracks}
            yield from [f"{kind} tracks alike"] if len(alike) < len(tracks) else ()
            if len({each.language for each in tracks}) > 1:
                yield f"several {kind} languages"
    for kind in ("video", "audio"):
        lengths = [seconds_in(each.tags.get("duration", "")) for each in summary.tracks(kind)]
        if any(0 < seconds < summary.seconds - _UNEVEN_SECONDS for seconds in lengths):
            yield f"{kind} that ends early"


def _labels(track: Stream) -> Iterator[str]:
    if (language := language_trait(track.language)).endswith("language"):
        well_formed = re.fullmatch(r"[a-z]{2,8}(-\w+)*|", track.language, re.IGNORECASE)
        yield f"of {language}{'' if well_formed else ', malformed'}"
    is_flagged = any(map(track.has, _TELLING_FLAGS))
    for word in _TELLING_WORDS.findall(track.tags.get("title", "")):
        yield f"titled {word.lower()}, {'with' if is_flagged else 'without'} a flag"
