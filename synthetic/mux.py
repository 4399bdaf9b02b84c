"""These recipes make containers. mkvmerge makes Matroska, and ffmpeg remuxes that to the rest.

The defaults give a file in which no tool finds anything, so each field that a recipe sets is one
defect.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from synthetic.builder import Builder, Recipe
from synthetic.errors import BadRecipe
from synthetic.options import FRAME_RATE, Options
from synthetic.streams import Audio, Verbatim
from synthetic.video import Video

# fmt: off
Container = Literal[
    "mkv", "webm", "mp4", "mov", "m4a", "3gp", "ts", "m2ts", "mpg", "vob", "avi", "flv", "asf",
    "wmv", "ogg", "mxf", "dv", "ivf", "flac", "mp3", "wav", "aiff", "caf",
    "h264", "hevc", "m2v", "aac", "ac3", "eac3", "dts",  # These are bare streams.
]
# fmt: on

# ffmpeg's other muxers have the names of their containers.
_MUXERS = {
    "mkv": "matroska",
    "m4a": "ipod",
    "ts": "mpegts",
    "m2ts": "mpegts -mpegts_m2ts_mode 1",
    "wmv": "asf",
    "mpg": "vob",
    "m2v": "mpeg2video",
    "aac": "adts",
}
# The keys are ffmpeg's names for the flags.
_FLAGS = {
    "hearing_impaired": "--hearing-impaired-flag",
    "visual_impaired": "--visual-impaired-flag",
    "descriptions": "--text-descriptions-flag",
    "original": "--original-flag",
    "comment": "--commentary-flag",
}
# mkvmerge looks for options, and for @FILE that holds more, even where it expects a value.
_OPTION = re.compile(r"@.*|-[A-Za-z?]|--[a-z][a-z0-9-]*", re.DOTALL)


def _text_option(option: str, text: str) -> list[object]:
    if _OPTION.fullmatch(text):
        raise BadRecipe(
            f"mkvmerge would take {text!r} for an option: begin it with another character, "
            "and put the first one back with a HeaderEdit"
        )
    return [option, text]


def muxer_options(container: str) -> list[str]:
    """Return the options that make ffmpeg write this container."""
    return ["-f", *_MUXERS.get(container, container).split()]


def flag_options(flags: Collection[str]) -> list[object]:
    """Return the options that make mkvmerge give a track these flags, and no others."""
    arguments: list[object] = ["--default-track-flag", f"0:{'default' in flags:d}"]
    arguments += ["--forced-display-flag", f"0:{'forced' in flags:d}"]
    return arguments + [word for flag in flags if flag in _FLAGS for word in (_FLAGS[flag], "0:1")]


def habit_options(
    *, statistics_tags: bool, cues: bool, ietf_languages: bool, lacing: bool, title: str
) -> list[object]:
    """Return mkvmerge's options for the file as a whole."""
    wanted = {
        "--disable-track-statistics-tags": statistics_tags,
        "--no-cues": cues,
        "--disable-language-ietf": ietf_languages,
        "--disable-lacing": lacing,
    }
    arguments: list[object] = [switch for switch, keep in wanted.items() if not keep]
    return arguments + (_text_option("--title", title) if title else [])


class Labelled(Protocol):
    """This is a track that has its own labels: a `Track`, a `VideoTrack`, and so on."""

    def arguments(self, builder: Builder, options: Options) -> list[object]: ...


@dataclass(frozen=True, slots=True)
class Track:
    """A track is a stream, and what the container says about it."""

    stream: Recipe
    language: str = "en"
    name: str = ""
    default: bool = False
    forced: bool = False

    def arguments(self, builder: Builder, options: Options) -> list[object]:
        arguments: list[object] = ["--language", f"0:{self.language}"]
        arguments += flag_options(["default"] * self.default + ["forced"] * self.forced)
        if self.name:
            arguments += ["--track-name", f"0:{self.name}"]
        if isinstance(self.stream, Video):
            arguments += ["--default-duration", f"0:{FRAME_RATE}fps"]
        return [*arguments, "--no-track-tags", builder.build(self.stream, options)]


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that is attached to a Matroska file, such as a font or a cover picture."""

    content: Recipe
    name: str
    media_type: str

    def arguments(self, builder: Builder, options: Options) -> list[object]:
        labels = _text_option("--attachment-name", self.name)
        labels += _text_option("--attachment-mime-type", self.media_type)
        return [*labels, "--attach-file", builder.build(self.content, options)]


# A TrueType header that lists no tables. Media tools go by the type, and never open it.
FONT = Attachment(Verbatim(b"\0\1\0\0" + bytes(8)), "font.ttf", "font/ttf")


@dataclass(frozen=True, slots=True)
class Matroska(Recipe):
    """This recipe is a Matroska file. A bare stream in `tracks` is English, and has no flags."""

    tracks: tuple[Labelled | Recipe, ...] = (Video(), Audio())
    attachments: tuple[Attachment, ...] = ()
    title: str = ""
    statistics_tags: bool = False
    cues: bool = True
    ietf_languages: bool = True
    lacing: bool = False
    """Lacing packs several audio frames into a block. Audio damage needs one for each frame."""

    extension = "mkv"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        arguments = habit_options(
            statistics_tags=self.statistics_tags,
            cues=self.cues,
            ietf_languages=self.ietf_languages,
            lacing=self.lacing,
            title=self.title,
        )
        for part in (*self.attachments, *self.tracks):
            labelled = Track(part) if isinstance(part, Recipe) else part
            arguments += labelled.arguments(builder, options)
        builder.tools.mkvmerge(target, *arguments)


@dataclass(frozen=True, slots=True)
class Remux(Recipe):
    """This recipe is every track of `source`, put into `container` by ffmpeg.

    Streams are copied, damage included, unless an ffmpeg encoder is named for their type.
    """

    source: Recipe
    container: Container
    video: str = "copy"
    audio: str = "copy"
    subtitles: str = "copy"
    arguments: tuple[str, ...] = ()
    """These are more output options for ffmpeg."""

    @property
    def extension(self) -> str:
        return self.container

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        source = ("-i", builder.build(self.source, options), "-map", 0)
        codecs = ("-c:v", self.video, "-c:a", self.audio, "-c:s", self.subtitles)
        muxer = muxer_options(self.container)
        builder.tools.ffmpeg(target, *source, *codecs, *self.arguments, *muxer)
