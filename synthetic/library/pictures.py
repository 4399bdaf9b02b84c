"""These fixtures vary the video stream: its colour, interlacing, captions and bitrate."""

from synthetic.builder import AtLeast
from synthetic.fixture import Fixture
from synthetic.library.shorthand import DEINTERLACED, plexcleaner, probe, with_video
from synthetic.mux import Matroska, Track
from synthetic.options import MIDDLE, Share, Span
from synthetic.streams import Audio, Subtitles
from synthetic.video import Video

_HDR10 = Video("hevc", "hdr10")
_EVERY_TRACK_FAULT = (
    _HDR10,
    Video(),
    Track(Audio(), default=True),
    Track(Audio(), default=True),
    Track(Audio(), "ja"),
    Track(Audio(), "ja"),
    Track(Audio(), "de"),
    Track(Subtitles(), name="Forced"),
)

FIXTURES = (
    Fixture(
        "hdr10-base",
        "HEVC with ST 2086 mastering metadata",
        with_video(_HDR10),
        probe("HDR10"),
        plexcleaner("Verified"),
    ),
    Fixture(
        "hdr10-multitrack",
        "HDR10 among tracks that force a remux, which it must survive",
        Matroska(_EVERY_TRACK_FAULT, title="Synthetic", statistics_tags=True),
        probe(
            "HDR10",
            "Duplicate tracks",
            "Extra video",
            "Implied flag",
            "Redundant default flags",
            "Several audio languages",
            "Tags",
        ),
        plexcleaner(
            "ReMuxed Verified ClearedTags SetFlags ClearedDefaultFlags",
            "Duplicate tracks",
            "Extra video tracks",
            "Redundant Default flags",
            "Tags",
            "Track flags to be set",
            "Unwanted language tracks",
        ),
    ),
    Fixture(
        "hdr10-cc",
        "HDR10 with closed captions",
        with_video(Video("hevc", "hdr10", captions=Span())),
        probe("HDR10", "Closed captions"),
        plexcleaner("", "Closed Captions", failed="RemoveClosedCaptions"),
    ),
    Fixture(
        "hdr10plus-cc",
        "HDR10+ (ST 2094-40) with closed captions",
        with_video(Video("hevc", "hdr10+", captions=Span())),
        probe("HDR10", "HDR10+", "Closed captions"),
        plexcleaner("", "Closed Captions", failed="RemoveClosedCaptions"),
    ),
    Fixture(
        "hlg",
        "hybrid log-gamma",
        with_video(Video("hevc", "hlg")),
        probe("HLG"),
        plexcleaner("Verified"),
    ),
    Fixture(
        "sdr-10-bit",
        "10-bit H.264 that is not HDR",
        with_video(Video(color="sdr-10-bit")),
        probe("10-bit SDR"),
        plexcleaner("Verified"),
    ),
    Fixture(
        "interlaced-flagged",
        "combed pictures, coded as interlaced",
        with_video(Video(combed=(Span(),), interlaced_flag=True)),
        probe("Interlaced flag", "Interlaced frames"),
        DEINTERLACED,
    ),
    Fixture(
        "interlaced-unflagged",
        "combed pictures, coded as progressive",
        with_video(Video(combed=(Span(),))),
        probe("Interlaced frames"),
        DEINTERLACED,
    ),
    Fixture(
        "partly-interlaced",
        "progressive video with a tenth of it combed",
        AtLeast(20, with_video(Video(combed=(Span(MIDDLE, Share(0.6)),)))),
        probe("Partly interlaced"),
        plexcleaner("Verified"),
    ),
    Fixture(
        "late-captions",
        "closed captions in the second half only",
        AtLeast(2, with_video(Video(captions=Span(MIDDLE)))),
        probe("Closed captions"),
        plexcleaner("ReMuxed Verified ClearedCaptions", "Closed Captions"),
    ),
    Fixture(
        "bitrate-peak",
        "one second at 120 Mbit/s",
        AtLeast(3, with_video(Video(bitrate_peak=Span(1, 2)))),
        probe("Bitrate peak"),
        plexcleaner("Verified BitrateExceeded"),
    ),
)
