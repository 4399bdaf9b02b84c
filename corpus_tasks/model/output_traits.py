"""Names each kind of thing that a subject did to a file, as its outputs show it.

Two files with the same traits take the same ways through the subject, as far as can be seen from
outside. A measure, such as a length or a loudness, differs for every file, and so is no trait.
"""

from collections import Counter
from collections.abc import Iterator

from corpus_tasks.model.outputs import Media, Outputs, OutputTrack

# A build may lose any of these, which only a file that has it can show.
_OF_FILES = ("titled", "tags", "chapters", "attachments", "covers", "decode_errors")
_OF_TRACKS = (
    *("titled", "rotation", "mirrored", "interlaced", "captions", "mastering_display"),
    *("hdr10_plus", "dolby_vision"),
)


def traits_of_outputs(outputs: Outputs) -> set[str]:
    """Return traits such as "video is encoded as h264" and "a file has chapters"."""
    return {
        *(f"a {output.form} is {output.state}" for output in outputs),
        *(trait for output in outputs for media in output.media for trait in _of_file(media)),
    }


def _of_file(media: Media) -> Iterator[str]:
    yield f"a file is {media.container}"
    yield from (f"a file has {name}" for name in _OF_FILES if getattr(media, name))
    kinds = Counter(track.kind for track in media.tracks)
    yield from (f"a file has several of {kind}" for kind, count in kinds.items() if count > 1)
    for track in media.tracks:
        yield from (f"{track.kind} {trait}" for trait in _of_track(track))


def _of_track(track: OutputTrack) -> Iterator[str]:
    treated = f"is encoded as {track.codec}" if track.copied == 0 else "is copied"
    yield treated
    if track.channels > 1:
        yield f"{treated} with {'two' if track.channels == 2 else 'many'} channels"
    yield from (f"has {name}" for name in _OF_TRACKS if getattr(track, name))
    yield from (f"has the flag {flag}" for flag in track.flags.split())
