"""Parses what a file's header declares, as ffprobe reports it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from corpus_tasks.media.inventory import is_attachment


@dataclass(frozen=True, slots=True)
class TrackHeader:
    """What a file's header declares about one track."""

    kind: str
    codec: str
    language: str
    title: str
    flags: frozenset[str]  # ffmpeg's dispositions, such as "default"
    channels: int
    pixel_format: str
    transfer: str
    side_data: frozenset[str]

    @classmethod
    def parse(cls, stream: Mapping[str, Any]) -> Self:
        tags = _tags(stream)
        return cls(
            kind=stream.get("codec_type", "data"),
            codec=stream.get("codec_name", "unknown"),
            language=tags.get("language", "und"),
            title=tags.get("title", ""),
            flags=frozenset(flag for flag, on in stream.get("disposition", {}).items() if on),
            channels=stream.get("channels", 0),
            pixel_format=stream.get("pix_fmt", ""),
            transfer=stream.get("color_transfer", ""),
            side_data=frozenset(
                entry.get("side_data_type", "") for entry in stream.get("side_data_list", ())
            ),
        )


@dataclass(frozen=True, slots=True)
class Header:
    """What a file's header declares about its container, tracks and attachments."""

    container: str  # one word, such as "matroska" or "mp4"
    title: str
    tracks: tuple[TrackHeader, ...]
    has_cover_art: bool
    has_attachments: bool  # other than pictures

    @classmethod
    def parse(cls, report: str) -> Self:
        """Return the header that the output of `inventory_argv` describes."""
        found = json.loads(report)
        name = found["format"]["format_name"].partition(",")[0]
        pictures = [_is_picture(stream) for stream in found["streams"] if is_attachment(stream)]
        return cls(
            container="mp4" if name == "mov" else name,
            title=_tags(found["format"]).get("title", ""),
            tracks=tuple(TrackHeader.parse(s) for s in found["streams"] if not is_attachment(s)),
            has_cover_art=any(pictures),
            has_attachments=not all(pictures),
        )

    def of(self, *kinds: str) -> list[TrackHeader]:
        return [track for track in self.tracks if track.kind in kinds]


def _is_picture(attachment: Mapping[str, Any]) -> bool:
    media_type = _tags(attachment).get("mimetype", "")
    return attachment.get("codec_type") == "video" or media_type.startswith("image/")


def _tags(section: Mapping[str, Any]) -> dict[str, str]:
    return {key.lower(): value for key, value in section.get("tags", {}).items()}
