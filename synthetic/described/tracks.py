"""These closed values describe tracks. A field that is `None` is left to the encoder."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, cast

from synthetic.builder import Builder
from synthetic.described import words
from synthetic.described.closed import Between, ByKind, Closed
from synthetic.described.words import Kilobits, Length, Second
from synthetic.errors import BadRecipe
from synthetic.options import Options

_Side = Annotated[int, Between(2, 8192)]
_Term = Annotated[int, Between(1, 1_000_000)]
_LARGEST_PICTURE = 4096 * 2304
_FASTEST = 1000  # Matroska counts in milliseconds.
_NAL = ("h264", "hevc")
_MPEG = ("mpeg1video", "mpeg2video", "mpeg4")
CODECS_WITH = {
    "profile": ("h264", "prores"),
    "level": _NAL,
    "b_frames": (*_NAL, *_MPEG),
    "open_gop": (*_NAL, *_MPEG),
    "slices": _NAL,
    "mastering": _NAL,
    "light_level": _NAL,
    "hdr10_plus": ("hevc",),
    "dolby_vision": (*_NAL, "av1"),
    "captions": (*_NAL, "mpeg2video"),
    "peak": _NAL,
}
"""These fields of a `VideoTrack` can be set only with these codecs."""


@dataclass(frozen=True, repr=False)
class Period(Closed):
    """A period is the seconds from `start` up to `end`. `Period()` is the whole track."""

    start: Second = 0
    end: Second = words.LONGEST

    def check(self) -> None:
        if self.end <= self.start:
            raise BadRecipe("a period must end after it starts")


@dataclass(frozen=True, repr=False)
class Peak(Period):
    """In this period the video is padded with `kilobits` a second, which decoders skip."""

    kilobits: Kilobits = 120_000


@dataclass(frozen=True, repr=False)
class DolbyVision(Closed):
    """This is Dolby Vision's signalling. The pictures are not graded for it."""

    profile: Literal[4, 5, 7, 8, 9, 10] = 8
    compatibility: Literal[0, 1, 2, 4, 6] = 1
    """This says what the base layer is: 0 nothing usual, 1 HDR10, 2 SDR, 4 HLG, 6 Blu-ray."""
    level: Annotated[int, Between(1, 13)] = 1
    rpu: bool = True
    """With this each HEVC picture has a reference processing unit, beside the header's record."""


_Periods = Annotated[tuple[Period, ...], Between(0, 32)]


@dataclass(frozen=True, repr=False, kw_only=True)
class Labels(Closed):
    """This is what a container says about a track. It leaves out what it has no place for."""

    language: words.Language = "eng"
    region: words.Region | None = None
    """This follows the language in the IETF tag, which only mkvmerge writes."""
    title: words.Title = ()
    title_number: Annotated[int, Between(1, 99)] | None = None
    """This follows the words, so that titles can differ."""
    flags: Annotated[tuple[words.Flag, ...], Between(0, 7)] = ()
    tags: words.Tags = ()
    delay: Second = 0
    """The track starts so much later than the file. In MP4 that takes an edit list."""
    compressed: bool = False
    """With this mkvmerge compresses each packet with zlib."""

    @property
    def name(self) -> str:
        """Return the title as it is written."""
        return " ".join(map(str, filter(None, (*self.title, self.title_number))))

    def unlabelled(self) -> Self:
        """Return this with the default labels, so that tracks can share an encode."""
        defaults: dict[str, Any] = {field.name: field.default for field in fields(Labels)}
        return replace(self, **defaults)


@dataclass(frozen=True, repr=False, kw_only=True)
class BaseTrack(Labels):
    """This is what tracks of every kind have."""

    seconds: Length | None = None
    """The track's length is by default the file's."""
    dropped: Annotated[tuple[words.PacketNumber, ...], Between(0, 50)] = ()
    """The packets with these numbers are left out. 0 is the first keyframe."""
    empty: bool = False
    """With this the track is declared, and has no packets."""

    def arguments(self, builder: Builder, options: Options) -> list[object]:
        """Return mkvmerge's arguments, so that a `Matroska` can hold this among its tracks."""
        from synthetic.described.by_mkvmerge import track_arguments  # It imports this module.

        return track_arguments(cast(AnyTrack, self), options.seconds, builder)


@dataclass(frozen=True, repr=False)
class VideoTrack(BaseTrack):
    """This track is a moving test pattern."""

    codec: words.VideoCodec = "h264"
    _: KW_ONLY
    kind: Literal["video"] = "video"
    tag: words.CodecTag | None = None
    profile: words.Profile | None = None
    """The profiles for more bits or more chroma follow from `pixel_format`."""
    level: Annotated[int, Between(10, 62)] | None = None
    """This is ten times the level, for HEVC too."""
    pixel_format: words.PixelFormat | None = None
    width: _Side = 64
    height: _Side = 64
    pixel_width: _Term = 1
    pixel_height: _Term = 1
    """A pixel's shape is `pixel_width` to `pixel_height`."""
    rate: _Term = 24
    rate_divisor: _Term = 1
    """There are `rate` frames in `rate_divisor` seconds."""
    rotation: Literal[0, 90, 180, 270] = 0
    """This is anticlockwise, as ffprobe gives it. It needs the MP4 family, or mkvmerge."""
    gop: Annotated[int, Between(1, 100_000)] = 24
    open_gop: bool = False
    b_frames: Annotated[int, Between(0, 16)] = 0
    slices: Annotated[int, Between(1, 32)] = 1
    field_order: Literal["progressive", "tt", "bb", "tb", "bt"] = "progressive"
    """This says how the pictures are coded and flagged, whatever they show."""
    combed: _Periods = ()
    """In these periods each picture is woven from two moments, however it is flagged."""
    primaries: words.Primaries | None = None
    transfer: words.Transfer | None = None
    matrix: words.Matrix | None = None
    full_range: bool = False
    mastering: bool = False
    light_level: bool = False
    hdr10_plus: bool = False
    dolby_vision: DolbyVision | None = None
    captions: Period | None = None
    grain: Annotated[int, Between(0, 100)] = 0
    """This much noise makes the packets larger, which gives damage more to work on."""
    seed: words.Seed = 0
    """This changes the colours and the grain."""
    kilobits: Kilobits | None = None
    """The encoder aims at this rate. MPEG-1, -2 and -4 are stuffed to it."""
    peak: Peak | None = None

    @property
    def frame_rate(self) -> Fraction:
        return Fraction(self.rate, self.rate_divisor)

    @property
    def is_interlaced(self) -> bool:
        return self.field_order != "progressive"

    def check(self) -> None:
        for name in self.stated():
            if self.codec not in (codecs := CODECS_WITH.get(name, (self.codec,))):
                raise BadRecipe(f"{name} needs one of the codecs {', '.join(codecs)}")
        if self.width * self.height > _LARGEST_PICTURE or self.frame_rate > _FASTEST:
            raise BadRecipe(f"video can have up to 4096x2304 pixels and {_FASTEST} frames a second")


@dataclass(frozen=True, repr=False)
class AudioTrack(BaseTrack):
    """This track is tones over faint noise, loud noise, or silence."""

    codec: words.AudioCodec = "ac3"
    _: KW_ONLY
    kind: Literal["audio"] = "audio"
    channels: Annotated[int, Between(1, 8)] = 2
    sample_rate: Annotated[int, Between(4000, 192_000)] = 48_000
    bits: Literal[16, 24] = 16
    """This is the depth of FLAC, ALAC, TrueHD, WavPack, and the PCM of discs."""
    kilobits: Kilobits | None = None
    """The rate is by default a low one that the codec allows."""
    sound: Literal["tone", "noise", "silence"] = "tone"
    hertz: Annotated[int, Between(20, 2000)] = 310
    """This is the first channel's tone. Each further channel's is higher, but for the LFE."""


@dataclass(frozen=True, repr=False)
class SubtitleTrack(BaseTrack):
    """This track has evenly spaced cues, each a numbered word or a white bar."""

    codec: words.SubtitleCodec = "subrip"
    _: KW_ONLY
    kind: Literal["subtitle"] = "subtitle"
    cues: Annotated[int, Between(1, 5000)] = 1


@dataclass(frozen=True, repr=False)
class DataTrack(BaseTrack):
    """This track is declared as timecode or data, in the MP4 family or a transport stream."""

    codec: words.DataCodec = "tmcd"
    _: KW_ONLY
    kind: Literal["data"] = "data"


AnyTrack = Annotated[VideoTrack | AudioTrack | SubtitleTrack | DataTrack, ByKind()]
