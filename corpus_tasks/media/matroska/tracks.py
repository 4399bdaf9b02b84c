"""What cutting needs to know of each track. Times are in the file's own ticks."""

from dataclasses import dataclass
from enum import Enum

from corpus_tasks.media.matroska.ebml import Element, Id, Source

_LONGEST_CODEC_FIELD = 1 << 16
_STRIPPED = (
    Id.CONTENT_ENCODINGS,
    Id.CONTENT_ENCODING,
    Id.CONTENT_COMPRESSION,
    Id.COMPRESSION_SETTINGS,
)


class Kind(Enum):
    VIDEO = 1
    AUDIO = 2
    SPARSE = 0  # subtitles and the like, whose packets stand alone


@dataclass(frozen=True, slots=True)
class Track:
    kind: Kind = Kind.SPARSE
    frame_ticks: float = 0  # 0 if the track does not say
    delay_ticks: float = 0
    codec: bytes = b""
    codec_private: bytes = b""
    stripped: bytes | None = b""  # from the front of each frame; None if compressed or encrypted


def read_tracks(source: Source, section: Element, tick_nanoseconds: int) -> dict[int, Track]:
    """By track number."""
    return {
        source.field(entry, Id.TRACK_NUMBER) or 0: _track(source, entry, tick_nanoseconds)
        for entry in source.children(section, Id.TRACK_ENTRY)
    }


def _track(source: Source, entry: Element, tick_nanoseconds: int) -> Track:
    def binary(*path: Id) -> bytes:
        found = source.child(entry, *path)
        return source.read(found.body, min(found.size, _LONGEST_CODEC_FIELD)) if found else b""

    track_type = source.field(entry, Id.TRACK_TYPE)
    return Track(
        kind=next((kind for kind in Kind if kind.value == track_type), Kind.SPARSE),
        frame_ticks=(source.field(entry, Id.DEFAULT_DURATION) or 0) / tick_nanoseconds,
        delay_ticks=(source.field(entry, Id.CODEC_DELAY) or 0) / tick_nanoseconds,
        codec=binary(Id.CODEC_ID).rstrip(b"\0"),
        codec_private=binary(Id.CODEC_PRIVATE),
        stripped=(binary(*_STRIPPED) or None) if source.child(entry, Id.CONTENT_ENCODINGS) else b"",
    )
