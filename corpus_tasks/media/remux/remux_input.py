"""This module reads what a remux must know of a sample to change nothing but its length."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.inventory import is_attachment
from corpus_tasks.media.tools import ffmpeg_input, run_tool

# These are ffmpeg's names for the containers.
MATROSKA = "matroska,webm"
AVI = "avi"
MP4 = "mov,mp4,m4a,3gp,3g2,mj2"

# Matroska keeps these in its headers. Whatever else ffprobe calls a tag is in a Tags element.
_HEADER_FIELDS = {"title", "language", "encoder", "creation_time", "stereo_mode", "alpha_mode"}


@dataclass(frozen=True, slots=True)
class InputStream:
    """One stream of the sample, as ffprobe reports it."""

    index: int
    kind: str  # "video", "audio", "subtitle", "data" and so on
    codec: str
    codec_tag: str
    time_base: Fraction
    sample_rate: int
    attached: bool
    dispositions: tuple[str, ...]
    tags: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class RemuxInput:
    """The sample that is to be remuxed, with its container, tags and streams."""

    link: Path  # to the sample, by a plain name, in the folder where the tools run
    container: str
    origin: float  # the first timestamp
    tags: Mapping[str, str]
    streams: tuple[InputStream, ...]
    has_chapters: bool

    @property
    def folder(self) -> Path:
        return self.link.parent

    @property
    def input(self) -> tuple[str, ...]:
        return ffmpeg_input(Path(self.link.name))

    @property
    def first_bytes(self) -> bytes:
        with self.link.open("rb") as file:
            return file.read(64)

    @property
    def is_webm(self) -> bool:
        return b"webm" in self.first_bytes

    @property
    def tracks(self) -> tuple[InputStream, ...]:
        return tuple(stream for stream in self.streams if not stream.attached)

    @property
    def lead(self) -> InputStream:
        """Return the track whose keyframes say where a cut may start."""
        return min(self.tracks, key=lambda track: (track.kind != "video", track.kind != "audio"))

    @property
    def has_matroska_tags(self) -> bool:
        keys = {*self.tags, *(key for track in self.tracks for key in track.tags)}
        return not keys <= _HEADER_FIELDS


def probe_input(link: Path) -> RemuxInput:
    sections = ("-show_format", "-show_streams", "-show_chapters")
    argv = ("ffprobe", "-v", "error", "-of", "json", *sections, *ffmpeg_input(Path(link.name)))
    found = json.loads(run_tool(*argv, folder=link.parent))
    sample = RemuxInput(
        link=link,
        container=found["format"]["format_name"],
        origin=float(found["format"].get("start_time", 0)),
        tags=found["format"].get("tags", {}),
        streams=tuple(_stream(stream) for stream in found["streams"]),
        has_chapters=bool(found["chapters"]),
    )
    if not sample.tracks:
        raise CannotCut("the file has no tracks")
    return sample


def _stream(found: dict[str, Any]) -> InputStream:
    return InputStream(
        index=found["index"],
        kind=found.get("codec_type", "data"),
        codec=found.get("codec_name", "unknown"),
        codec_tag=found["codec_tag_string"],
        time_base=Fraction(found["time_base"]),
        sample_rate=int(found.get("sample_rate", 0)),
        attached=is_attachment(found),
        dispositions=tuple(name for name, is_set in found["disposition"].items() if is_set),
        tags=found.get("tags", {}),
    )
