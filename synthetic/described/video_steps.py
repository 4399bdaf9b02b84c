"""These recipes are the steps for video that gets more than its encoder gives it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from media_common.nal import CodecName, NalUnit, units
from synthetic.bitstream import dolby_vision
from synthetic.bitstream.captions import captions
from synthetic.bitstream.hdr10plus import hdr10plus
from synthetic.bitstream.inject import inject
from synthetic.bitstream.sei import Messages, padding
from synthetic.builder import Builder, Recipe
from synthetic.described import mp4_edits
from synthetic.described.tracks import Period, VideoTrack
from synthetic.described.video_inputs import drawing, encoding, frames_in
from synthetic.described.words import CAPTION
from synthetic.encoders import for_stream
from synthetic.errors import BadRecipe
from synthetic.options import Options

_CAPTION_PICTURES = 6  # So many load, show and erase the caption.


@dataclass(frozen=True, slots=True)
class _Encoded(Recipe):
    """This recipe is what the encoder writes: Annex B, or AV1 in MP4."""

    track: VideoTrack
    seconds: float

    @property
    def extension(self) -> str:
        return "mp4" if self.track.codec == "av1" else self.track.codec

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        source = ("-f", "lavfi", "-i", drawing(self.track, self.seconds))
        settings = for_stream(0, encoding(self.track))
        builder.tools.ffmpeg(target, *source, *settings, "-f", self.extension)


@dataclass(frozen=True, slots=True)
class AnnexB(Recipe):
    """This recipe is an H.264 or HEVC track with its captions, metadata and padding."""

    track: VideoTrack
    seconds: float

    @property
    def extension(self) -> CodecName:
        return "h264" if self.track.codec == "h264" else "hevc"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        plain = replace(self.track, captions=None, hdr10_plus=False, peak=None, dolby_vision=None)
        with builder.build(_Encoded(plain, self.seconds)).open("rb") as encoded:
            kept = [unit for unit in units(encoded) if not _is_banner(unit)]
        if (dolby := self.track.dolby_vision) and dolby.rpu and self.extension == "hevc":
            kept = [*dolby_vision.with_rpus(kept, dolby.profile)]
        source = io.BytesIO(b"".join(unit.lead + unit.body for unit in kept))
        with target.open("wb") as sink:
            inject(source, sink, self.extension, *self._messages())

    def _messages(self) -> list[Messages]:
        track = self.track
        messages: list[Messages] = [hdr10plus] if track.hdr10_plus else []
        if track.captions:
            shown = self._frames(track.captions)
            enough = range(shown.start, max(shown.stop, shown.start + _CAPTION_PICTURES))
            caption = captions(CAPTION, enough)
            messages.append(lambda picture: caption(picture) if picture in shown else None)
        if track.peak:
            size = int(track.peak.kilobits * 1000 / 8 / track.frame_rate)
            messages.append(padding(size, self._frames(track.peak)))
        return messages

    def _frames(self, period: Period) -> range:
        if not (frames := frames_in(period, self.track, self.seconds)):
            raise BadRecipe(f"no frame begins in the period from {period.start:g} s")
        return frames


def _is_banner(unit: NalUnit) -> bool:
    """Return whether this is x264's list of settings, which is much the same in any film."""
    return unit.body.startswith(b"\6\5") and b"x264 - core" in unit.body


@dataclass(frozen=True, slots=True)
class Timed(Recipe):
    """This recipe is a bare stream with timestamps, which ffmpeg cannot give reordered pictures."""

    stream: AnnexB

    extension = "mkv"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        # Rounded to milliseconds, the times would be uneven in a finer container.
        timing = ("--timestamp-scale", 1000, *exact_options(self.stream.track))
        no_tags = "--disable-track-statistics-tags"
        builder.tools.mkvmerge(target, no_tags, *timing, builder.build(self.stream))


def exact_options(track: VideoTrack) -> Iterator[str]:
    """Yield mkvmerge's options for the frame rate and the shape, which it would round."""
    if not track.dropped:  # With a rate, mkvmerge would close the gaps.
        yield from ("--default-duration", f"0:{track.rate}/{track.rate_divisor}fps")
    if track.pixel_width != track.pixel_height:
        shape = Fraction(track.width * track.pixel_width, track.height * track.pixel_height)
        yield from ("--display-dimensions", f"0:{shape.numerator}x{shape.denominator}")


@dataclass(frozen=True, slots=True)
class WithDolbyRecord(Recipe):
    """This recipe is an MP4 that declares Dolby Vision. Both muxers copy that from there."""

    track: VideoTrack
    seconds: float

    extension = "mp4"

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        track, dolby = self.track, self.track.dolby_vision
        assert dolby
        bare = _Encoded(track, self.seconds)
        source = builder.build(bare if track.codec == "av1" else Timed(AnnexB(track, self.seconds)))
        timescale = ("-video_track_timescale", mp4_edits.timescale(track))
        builder.tools.ffmpeg(target, "-i", source, "-c", "copy", *timescale, "-f", "mp4")
        target.write_bytes(mp4_edits.with_dolby_record(target.read_bytes(), 0, dolby))
