"""These recipes make H.264 or HEVC video streams, as Annex B.

Only one second is ever encoded for each look. It is a closed group of pictures, so a stream of any
length is those bytes repeated, and has a keyframe on every second. Whatever else varies with time
is injected as SEI messages, which needs no encoder.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from media_common.nal import CodecName
from synthetic.bitstream.captions import DEFAULT_TEXT, captions
from synthetic.bitstream.hdr10plus import hdr10plus
from synthetic.bitstream.inject import inject
from synthetic.bitstream.sei import Messages, padding
from synthetic.builder import Builder, Recipe
from synthetic.encoders import COARSE_CRF, LIGHT_LEVEL, MASTERING, Settings, for_stream, nal_encoder
from synthetic.errors import BadRecipe
from synthetic.options import FRAME_RATE, SMALL, Options, Span

Color = Literal["sdr", "sdr-10-bit", "hlg", "hdr10", "hdr10+"]

# Each has a pixel format, then primaries, transfer and matrix, as both encoders spell them.
_COLORS: dict[Color, tuple[str, str, str, str]] = {
    "sdr": ("yuv420p", "bt709", "bt709", "bt709"),
    "sdr-10-bit": ("yuv420p10le", "bt709", "bt709", "bt709"),
    "hlg": ("yuv420p10le", "bt2020", "arib-std-b67", "bt2020nc"),
    "hdr10": ("yuv420p10le", "bt2020", "smpte2084", "bt2020nc"),
}
_PEAK_BITS_PER_SECOND = 120_000_000


@dataclass(frozen=True, slots=True)
class Video(Recipe):
    """This recipe is a moving test pattern at 24 frames a second."""

    codec: CodecName = "h264"
    color: Color = "sdr"
    b_frames: int = 2
    slices: int = 1
    interlaced_flag: bool = False
    """This codes the pictures as top field first, whatever they show. It needs H.264."""
    combed: tuple[Span, ...] = ()
    """In these spans, rounded down to whole seconds, each picture is woven from two moments."""
    captions: Span | None = None
    caption_text: str = DEFAULT_TEXT
    bitrate_peak: Span | None = None
    """In this span the stream is padded to 120 Mbit/s."""

    def __post_init__(self) -> None:
        if self.color.startswith("hdr10") and self.codec != "hevc":
            raise BadRecipe(f'{self.color} video needs codec="hevc"')
        if self.interlaced_flag and self.codec != "h264":
            raise BadRecipe('the interlaced flag needs codec="h264"')

    @property
    def extension(self) -> str:
        return self.codec

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        if not (messages := self._messages(options)):
            self._repeat_seconds(target, builder, options)
            return
        plain = replace(self, color=self._encoded_color, captions=None, bitrate_peak=None)
        with builder.build(plain, options).open("rb") as source, target.open("wb") as sink:
            inject(source, sink, self.codec, *messages)

    @property
    def _encoded_color(self) -> Color:
        return "hdr10" if self.color == "hdr10+" else self.color

    def _messages(self, options: Options) -> list[Messages]:
        messages: list[Messages] = []
        if self.color == "hdr10+":
            messages.append(hdr10plus)
        if self.captions:
            messages.append(captions(self.caption_text, options.ticks(self.captions, FRAME_RATE)))
        if self.bitrate_peak:
            size = _PEAK_BITS_PER_SECOND // 8 // FRAME_RATE
            messages.append(padding(size, options.ticks(self.bitrate_peak, FRAME_RATE)))
        return messages

    def _repeat_seconds(self, target: Path, builder: Builder, options: Options) -> None:
        combed = {second for span in self.combed for second in options.ticks(span, 1)}
        looks = [second in combed for second in range(options.seconds)]
        one_second = replace(options, seconds=1)
        encoded = {look: builder.build(self._second(look), one_second) for look in set(looks)}
        with target.open("wb") as sink:
            for look in looks:
                sink.write(encoded[look].read_bytes())

    def _second(self, combed: bool) -> "_Second":
        return _Second(
            self.codec, self.color, self.b_frames, self.slices, self.interlaced_flag, combed
        )


@dataclass(frozen=True, slots=True)
class CoarseVideo(Video):
    """This recipe is a `Video` that is compressed hard, so that a long one stays small."""

    def _second(self, combed: bool) -> "_Second":
        return replace(Video._second(self, combed), crf=COARSE_CRF)


@dataclass(frozen=True, slots=True)
class Slowed(Recipe):
    """This recipe shows each picture of `video` `times` as long, so a long file has fewer.

    A time in `video` that is given in seconds comes `times` as late. A `Share` stays in place.
    """

    times: int
    video: Video

    @property
    def extension(self) -> str:
        return self.video.extension

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        if self.times < 1 or options.seconds % self.times:
            raise BadRecipe(
                f"video of {options.seconds} s cannot be slowed {self.times} times: "
                "give a number that divides the length"
            )
        source = builder.build(self.video, replace(options, seconds=options.seconds // self.times))
        codec = self.video.codec
        ticks = FRAME_RATE * 2 if codec == "h264" else FRAME_RATE  # H.264 counts in fields.
        retiming = ("-bsf:v", f"{codec}_metadata=tick_rate={ticks}/{self.times}")
        builder.tools.ffmpeg(target, "-i", source, "-c:v", "copy", *retiming, "-f", codec)


@dataclass(frozen=True, slots=True)
class _Second(Recipe):
    """This recipe is one encoded second of the test pattern, which a `Video` repeats."""

    codec: CodecName
    color: Color
    b_frames: int
    slices: int
    interlaced_flag: bool
    combed: bool
    crf: int | None = None

    @property
    def extension(self) -> str:
        return self.codec

    def write(self, target: Path, builder: Builder, options: Options) -> None:
        source = ("-f", "lavfi", "-i", self._picture(options))
        # One rate for every look keeps their parameter sets equal. Where those change, mkvmerge
        # swaps the timestamps of two pictures.
        timing = ("-r", FRAME_RATE, "-frames:v", FRAME_RATE)
        encoder = for_stream("v", self._settings())
        quality = ("-crf", self.crf) if self.crf else ()
        builder.tools.ffmpeg(target, *source, *timing, *encoder, *quality, "-f", self.codec)

    def _picture(self, options: Options) -> str:
        drawn = pattern(options.size, "top" if self.combed else None)
        fields = "tff" if self.interlaced_flag else "prog"
        return f"{drawn},setfield={fields},format={_COLORS[self.color][0]}"

    def _settings(self) -> Settings:
        _, primaries, transfer, matrix = _COLORS[self.color]
        more: dict[str, object] = {
            "colorprim": primaries,
            "transfer": transfer,
            "colormatrix": matrix,
        }
        if self.interlaced_flag:
            more |= {"tff": 1, "weightp": 0}
        if self.color == "hdr10":
            more |= {"hdr10": 1, "master-display": MASTERING, "max-cll": LIGHT_LEVEL}
        return nal_encoder(self.codec, FRAME_RATE, self.b_frames, self.slices, more)


def pattern(size: tuple[int, int], weave: str | None) -> str:
    """Return the filters that draw the test pattern. `weave` names a combed one's first field."""
    rate = FRAME_RATE * 2 if weave else FRAME_RATE
    filters = [
        f"testsrc2=size={SMALL[0]}x{SMALL[1]}:rate={rate}",
        "gblur=sigma=1.5",  # ffmpeg's idet takes the sharp pattern for interlaced.
        f"scale={size[0]}:{size[1]},setsar=1",
    ]
    if weave:
        filters += ["scroll=horizontal=0.01", f"tinterlace=interleave_{weave}"]
    return ",".join(filters)
