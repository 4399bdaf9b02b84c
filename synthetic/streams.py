"""These recipes make what a container holds beside video: audio, subtitles and attachments."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from synthetic.builder import Builder, Recipe
from synthetic.encoders import audio_encoder, for_stream
from synthetic.options import END, Options, Time

AudioCodec = Literal["ac3", "eac3", "aac", "flac", "mp3", "opus"]

# These write bare streams, which bring no tags and no encoder delay into the container.
_BARE_STREAMS: dict[AudioCodec, str] = {
    "ac3": "-b:a 96k -f ac3",
    "eac3": "-b:a 96k -f eac3",
    "aac": "-b:a 64k -f adts",
    "flac": "-f flac",
    "mp3": "-b:a 64k -id3v2_version 0 -write_xing 0 -f mp3",
    "opus": "-b:a 48k -f opus",
}


@dataclass(frozen=True, slots=True)
class Audio(Recipe):
    """This recipe is a steady tone at 48 kHz."""

    codec: AudioCodec = "ac3"
    channels: int = 2
    hertz: int = 440
    until: Time = END

    @property
    def extension(self) -> str:
        return self.codec

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        tone = f"sine={self.hertz}:sample_rate=48000:duration={options.second(self.until)}"
        encoder = for_stream("a", audio_encoder(self.codec).settings)
        encoder += _BARE_STREAMS[self.codec].split()
        builder.tools.ffmpeg(target, "-f", "lavfi", "-i", tone, "-ac", self.channels, *encoder)


@dataclass(frozen=True, slots=True)
class Silence(Recipe):
    """This recipe is silent mono AAC at 8 kHz. Its eight tiny packets a second suit long files."""

    extension = "m4a"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        silence = f"anullsrc=channel_layout=mono:sample_rate=8000:duration={options.seconds}"
        # In a bare stream, mkvmerge would take so low a rate for HE-AAC at twice the rate.
        encoder = ("-c:a", "aac", "-aac_coder", "fast", "-f", "mp4", "-use_editlist", 0)
        builder.tools.ffmpeg(target, "-f", "lavfi", "-i", silence, *encoder)


@dataclass(frozen=True, slots=True)
class Subtitles(Recipe):
    """This recipe is SubRip text, with a numbered cue in the first half of every second."""

    text: str = "Subtitle"

    extension = "srt"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        cues = ((second, second + 0.5) for second in range(options.seconds))
        target.write_text(subrip(cues, self.text), encoding="utf-8")


def subrip(cues: Iterable[tuple[float, float]], text: str) -> str:
    """Return a SubRip file that shows `text` and a number from each start to each end."""
    return "".join(
        f"{number + 1}\n{clock(start, ',')} --> {clock(end, ',')}\n{text} {number}\n\n"
        for number, (start, end) in enumerate(cues)
    )


def clock(second: float, point: str) -> str:
    """Return a time as hours, minutes and seconds, with `point` before the milliseconds."""
    whole, milliseconds = divmod(round(second * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


@dataclass(frozen=True, slots=True)
class Picture(Recipe):
    """This recipe is a JPEG."""

    size: tuple[int, int] = (600, 600)

    extension = "jpg"
    _OUTPUT: ClassVar[tuple[str, ...]] = ("-f", "mjpeg")

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        # testsrc, unlike testsrc2, draws at odd sizes.
        source = f"testsrc=size={self.size[0]}x{self.size[1]}"
        builder.tools.ffmpeg(target, "-f", "lavfi", "-i", source, "-frames:v", 1, *self._OUTPUT)


@dataclass(frozen=True, slots=True)
class PngPicture(Picture):
    """This recipe is a PNG."""

    extension = "png"
    _OUTPUT = ("-c:v", "png", "-f", "image2pipe")


@dataclass(frozen=True, slots=True)
class Verbatim(Recipe):
    """This recipe is exactly the given bytes."""

    content: bytes

    extension = "bin"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        target.write_bytes(self.content)
