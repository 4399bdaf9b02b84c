"""Puts together all that is known of a file without decoding it."""

from pathlib import Path

from corpus_tasks.media.fingerprint.declared import declared_by
from corpus_tasks.media.traits.clues import clues_in
from corpus_tasks.media.traits.naming import declared_traits
from corpus_tasks.media.traits.structure import container_traits, picture_traits
from corpus_tasks.media.traits.summaries import Summary
from corpus_tasks.model.traits import UNREADABLE
from corpus_tasks.model.value import Names, Value


class Description(Value):
    """What a file's header says, in words."""

    traits: Names
    clues: Names = ()
    video_seconds: float | None = None  # None if it has no video, and 0 if it does not say
    is_refused: bool = False  # see `Summary.is_refused`


def describe(path: Path, summary: Summary) -> Description:
    """Return the description of a file, given ffmpeg's summary of it."""
    if summary.is_refused:
        return Description(traits=("other format",), is_refused=True)
    tracks = [stream for stream in summary.streams if not stream.is_attachment]
    clues = []
    if summary.container == "matroska":
        # ffmpeg reads only the old language element, which an IETF tag overrides.
        for track, declared in zip(tracks, declared_by("matroska", path), strict=False):
            track.language = declared["ietf_language"] or track.language
            clues += [] if declared["ietf_language"] else ["no IETF language"]
    clues += clues_in(summary, path.suffix)
    if not tracks:
        return Description(traits=(UNREADABLE,), clues=tuple(clues))
    has_video = bool(summary.tracks("video"))
    traits = (
        *declared_traits(summary),
        *container_traits(path, summary.container),
        *(picture_traits(path) if has_video else ()),
    )
    seconds = summary.seconds if has_video else None
    return Description(traits=traits, clues=tuple(clues), video_seconds=seconds)
