"""These fixtures are damaged files."""

from dataclasses import replace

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
from synthetic.library.shorthand import BAD_DTS, CLEAN, plexcleaner, probe_errors, with_video
from synthetic.video import Video

FIXTURES = (
    Fixture(
        "truncated",
        "the last tenth is missing, and with it the seek index",
        Damaged(CLEAN, (Truncated(),)),
        probe_errors("Truncated", "Seek index unusable"),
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
        # ffmpeg 5.1 sums up a refused packet as "Error while decoding stream", and 8 does not.
        replace(
            probe_errors(signature="Decode-NAL"), optional_signatures=frozenset({"Decode-Generic"})
        ),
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
        plexcleaner("ReMuxed Repaired Verified", BAD_DTS, "Metadata errors"),
    ),
    Fixture(
        "repeated-video-timestamps",
        "two video packets with one timestamp",
        Damaged(with_video(Video(b_frames=0)), (RepeatedVideoTimestamps(),)),
        probe_errors("Video timestamp fault", signature="DTS-NonMonotonic"),
        plexcleaner("Repaired Verified", BAD_DTS),
    ),
)
