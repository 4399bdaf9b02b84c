"""Keeps a few frames of each video that a subject wrote, for the report to show.

They are cached under the video's fingerprint, so that whatever holds a fingerprint, as a baseline
does, leads to them and still holds no picture itself.
"""

from collections.abc import Sequence

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.fingerprint.jpegs import jpegs_in
from corpus_tasks.model.outputs import Media


def frames_key(media: Media) -> str:
    return key_of("frames", media.model_dump_json())


def keep_frames(cache: RawCache, media: Media, frames: Sequence[bytes]) -> None:
    cache.keep_files(frames_key(media), {f"{n}.jpg": frame for n, frame in enumerate(frames)})


def frames_of(cache: RawCache, media: Media) -> list[bytes]:
    """Return the frames of the video that had this fingerprint, if it was written here."""
    kept = cache.get(frames_key(media))
    return jpegs_in(kept.folder) if kept else []
