"""These fixtures are long files with tiny pictures, which catch a scan that stops early.

Nothing is wrong in the first 10 minutes, nor in the first 5,000 frames. At 8 frames a second the
two limits nearly meet, so a scan decodes few frames beyond those that it must.
"""

from synthetic.builder import Exactly
from synthetic.damage import (
    BrokenSlice,
    Damage,
    Damaged,
    RepeatedAudioTimestamps,
    RepeatedVideoTimestamps,
)
from synthetic.fixture import Fixture
from synthetic.library.shorthand import BAD_DTS, DEINTERLACED, plexcleaner, probe, probe_errors
from synthetic.mux import Matroska
from synthetic.options import Options, Share, Span
from synthetic.streams import Silence
from synthetic.video import CoarseVideo, Slowed

_SECONDS = 660
_LATE = Share(0.98)
# Without B-frames a timestamp is also a decoding time, and a broken picture spoils no earlier one.
_PLAIN = CoarseVideo(b_frames=0)


def _deep(video: CoarseVideo, *damage: Damage, seconds: int = _SECONDS) -> Exactly:
    file = Matroska((Slowed(3, video), Silence()))
    return Exactly(Options((64, 64), seconds), Damaged(file, damage))


FIXTURES = (
    Fixture(
        "deep-broken-slice",
        "one picture's data stops halfway, near the end of 11 minutes",
        _deep(_PLAIN, BrokenSlice(_LATE)),
        probe_errors(signature="Decode-Generic"),
        plexcleaner("Repaired Verified"),
    ),
    Fixture(
        "deep-captions",
        "closed captions only near the end of 11 minutes",
        _deep(CoarseVideo(b_frames=0, captions=Span(_LATE))),
        probe("Closed captions"),
        plexcleaner("ReMuxed Verified ClearedCaptions", "Closed Captions"),
    ),
    Fixture(
        "deep-combing",
        "progressive pictures for over 10 minutes, then combed ones for 16",
        # PlexCleaner calls a file interlaced only if most of its frames are combed.
        _deep(CoarseVideo(b_frames=0, combed=(Span(Share(0.4)),)), seconds=27 * 60),
        probe("Interlaced frames"),
        DEINTERLACED,
    ),
    Fixture(
        "deep-audio-timestamps",
        "two audio packets with one timestamp, near the end of 11 minutes",
        _deep(_PLAIN, RepeatedAudioTimestamps(_LATE)),
        probe_errors("Audio timestamp fault", signature="DTS-NonMonotonic"),
        plexcleaner("ReMuxed Repaired Verified", BAD_DTS, "Metadata errors"),
    ),
    Fixture(
        "deep-video-timestamps",
        "two video packets with one timestamp, near the end of 11 minutes",
        _deep(_PLAIN, RepeatedVideoTimestamps(_LATE)),
        probe_errors("Video timestamp fault", signature="DTS-NonMonotonic"),
        plexcleaner("Repaired Verified", BAD_DTS),
    ),
)
