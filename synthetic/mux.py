"""These recipes make containers. mkvmerge makes Matroska, and ffmpeg remuxes that to the rest.

The defaults give a file in which no tool finds anything, so each field that a recipe sets is one
defect.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from synthetic.builder import Builder, Recipe
from synthetic.errors import BadRecipe
from synthetic.options import FRAME_RATE, Options
from synthetic.streams import Audio
from synthetic.video import Video

Container = Literal["mkv", "mp4", "ts", "avi", "wmv", "mpg"]

_MUXERS: dict[Container, str] = {
    "mkv": "matroska",
    "mp4": "mp4",
    "ts": "mpegts",
    "avi": "avi",
    "wmv": "asf",
    "mpg": "vob",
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
        arguments += ["--default-track-flag", f"0:{self.default:d}"]
        arguments += ["--forced-display-flag", f"0:{self.forced:d}"]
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


@dataclass(frozen=True, slots=True)
class Matroska(Recipe):
    """This recipe is a Matroska file. A bare stream in `tracks` is English, and has no flags."""

    tracks: tuple[Track | Recipe, ...] = (Video(), Audio())
    attachments: tuple[Attachment, ...] = ()
    title: str = ""
    statistics_tags: bool = False
    cues: bool = True
    ietf_languages: bool = True
    lacing: bool = False
    """Lacing packs several audio frames into a block. Audio damage needs one for each frame."""

    extension = "mkv"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        wanted = {
            "--disable-track-statistics-tags": self.statistics_tags,
            "--no-cues": self.cues,
            "--disable-language-ietf": self.ietf_languages,
            "--disable-lacing": self.lacing,
        }
        arguments: list[object] = [switch for switch, keep in wanted.items() if not keep]
        if self.title:
            arguments += _text_option("--title", self.title)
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
        muxer = ("-f", _MUXERS[self.container])
        builder.tools.ffmpeg(target, *source, *codecs, *self.arguments, *muxer)
