"""This module lists all that a file holds, for someone who is about to give it to strangers."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus_tasks.engine import process
from corpus_tasks.errors import CannotCut
from corpus_tasks.media.dropping.droppers import droppers_for
from corpus_tasks.media.dropping.parts import PartKind
from corpus_tasks.media.inventory import is_attachment
from corpus_tasks.media.tools import ffmpeg_input

# These tags describe the format, and say nothing of the recording.
_TECHNICAL = {"major_brand", "minor_version", "compatible_brands", "vendor_id"}
_USUAL = {"language=und", "handler_name=VideoHandler", "handler_name=SoundHandler"}


@dataclass(frozen=True, slots=True)
class HeldTrack:
    """One track of a file, and how much of it is there."""

    kind: str
    codec: str
    packets: int
    seconds: float  # 0 if its packets do not say


@dataclass(frozen=True, slots=True)
class Contents:
    """What a file holds. Nothing is known of one that is not readable."""

    is_readable: bool = False
    tracks: tuple[HeldTrack, ...] = ()
    attachments: tuple[str, ...] = ()
    chapters: tuple[str, ...] = ()  # their titles
    tags: tuple[str, ...] = ()  # as NAME=VALUE
    metadata: tuple[str, ...] = ()  # the parts that hold tags, of which ffprobe shows only some
    filler_bytes: int = 0


def contents_of(path: Path) -> Contents:
    """Return what a file with a plain name holds, by ffprobe and by the file's own dropper."""
    sections = ("-show_format", "-show_streams", "-show_chapters", "-show_programs")
    packets = ("-show_entries", "packet=stream_index,duration_time")
    argv = ("ffprobe", "-v", "error", "-of", "json", *sections, *packets, *ffmpeg_input(path))
    try:
        found = json.loads(process.capture(argv).stdout)
        container, streams = found["format"], found["streams"]
    except (ValueError, KeyError):
        return Contents()
    tracks = [stream for stream in streams if not is_attachment(stream)]
    metadata, filler_bytes = _unlisted(path, container["format_name"])
    return Contents(
        is_readable=True,
        tracks=tuple(_held(tracks, found.get("packets", []))),
        attachments=tuple(
            stream.get("tags", {}).get("filename", "cover art")
            for stream in filter(is_attachment, streams)
        ),
        chapters=tuple(each.get("tags", {}).get("title", "untitled") for each in found["chapters"]),
        tags=tuple(dict.fromkeys(_tags([container, *found["programs"], *tracks]))),
        metadata=metadata,
        filler_bytes=filler_bytes,
    )


def _held(tracks: list[dict[str, Any]], packets: list[dict[str, Any]]) -> Iterator[HeldTrack]:
    counts, seconds = Counter[int](), defaultdict[int, float](float)
    for packet in packets:
        counts[packet["stream_index"]] += 1
        seconds[packet["stream_index"]] += float(packet.get("duration_time", 0))
    for track in tracks:
        kind, codec = track.get("codec_type", "data"), track.get("codec_name", "unknown")
        yield HeldTrack(kind, codec, counts[track["index"]], seconds[track["index"]])


def _tags(holders: list[dict[str, Any]]) -> Iterator[str]:
    for holder in holders:
        for name, value in holder.get("tags", {}).items():
            if name not in _TECHNICAL and (tag := f"{name}={value}") not in _USUAL:
                yield tag


def _unlisted(path: Path, container: str) -> tuple[tuple[str, ...], int]:
    """Return the names of the parts that hold tags, and the size of the filler."""
    names, filler_bytes = dict[str, None](), 0
    for dropper in droppers_for(container):
        with suppress(CannotCut):
            has_tracks = False
            for part in dropper.parts(path):
                has_tracks |= part.kind is PartKind.TRACK
                filler_bytes += part.size * (part.kind is PartKind.FILLER)
                if part.kind is PartKind.TAGS and part.name:
                    names[part.name] = None
            if has_tracks:
                break
    return tuple(names), filler_bytes
