"""Damaged files."""

from synthetic.damage import (
    BadNalLength,
    BrokenAudio,
    BrokenSlice,
    Damaged,
    RepeatedAudioTimestamps,
    RepeatedVideoTimestamps,
    Truncated,
)
from synthetic.fixture import Fixture
from synthetic.library.shorthand import CLEAN, plexcleaner, probe_errors, showing
from synthetic.video import Video

_DTS = "Non-monotonic DTS timestamps"

FIXTURES = (
    Fixture(
        "truncated",
        "the last tenth is missing",
        Damaged(CLEAN, (Truncated(),)),
        probe_errors("Truncated"),
        plexcleaner("ReMuxed Verified"),
    ),
    Fixture(
        "broken-slice",
        "one picture's data stops halfway",
        Damaged(CLEAN, (BrokenSlice(),)),
        probe_errors(signature="Decode-Generic"),
        plexcleaner("Repaired Verified"),
    ),
    Fixture(
        "bad-nal-length",
        "a NAL unit longer than its packet",
        Damaged(CLEAN, (BadNalLength(),)),
        probe_errors(signature="Decode-NAL"),
        plexcleaner("Repaired Verified"),
    ),
    Fixture(
        "broken-audio",
        "one AC-3 frame of nonsense",
        Damaged(CLEAN, (BrokenAudio(),)),
        probe_errors(),
        plexcleaner("Repaired Verified"),
    ),
    Fixture(
        "repeated-audio-timestamps",
        "two audio packets with one timestamp",
        Damaged(CLEAN, (RepeatedAudioTimestamps(),)),
        probe_errors("Audio timestamp fault", signature="DTS-NonMonotonic"),
        plexcleaner("ReMuxed Repaired Verified", _DTS, "Metadata errors"),
    ),
    Fixture(
        "repeated-video-timestamps",
        "two video packets with one timestamp",
        Damaged(showing(Video(b_frames=0)), (RepeatedVideoTimestamps(),)),
        probe_errors("Video timestamp fault", signature="DTS-NonMonotonic"),
        plexcleaner("Repaired Verified", _DTS),
    ),
)
