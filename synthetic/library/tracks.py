"""These fixtures vary which tracks there are, and their flags and languages."""

from synthetic.builder import AtLeast
from synthetic.damage import Damaged, HeaderEdit
from synthetic.fixture import Fixture
from synthetic.library.shorthand import plexcleaner, probe, with_tracks
from synthetic.mux import Matroska, Track
from synthetic.options import Share
from synthetic.streams import Audio, Subtitles
from synthetic.video import Video

FIXTURES = (
    Fixture("no-audio", "video alone", with_tracks(), probe("No audio"), plexcleaner("Verified")),
    Fixture(
        "no-video",
        "audio alone",
        Matroska((Audio(),)),
        probe("No video"),
        plexcleaner("", failed="VerifyTrackCounts"),
    ),
    Fixture(
        "extra-video",
        "a second video track",
        with_tracks(Video(b_frames=0), Audio()),
        probe("Extra video"),
        plexcleaner("ReMuxed Verified", "Extra video tracks"),
    ),
    Fixture(
        "flac",
        "FLAC audio",
        with_tracks(Audio("flac")),
        probe("Audio codec: flac"),
        plexcleaner("ReMuxed ReEncoded Verified", "Tracks requiring re-encode"),
    ),
    Fixture(
        "short-audio",
        "audio that ends a quarter of the way through",
        AtLeast(8, with_tracks(Audio(until=Share(0.25)))),
        probe("Audio shorter than video"),
        plexcleaner("Verified"),
    ),
    Fixture(
        "duplicate-tracks",
        "two unflagged audio tracks, alike in every way",
        with_tracks(Audio(), Audio()),
        probe("Duplicate tracks"),
        plexcleaner("ReMuxed Verified", "Duplicate tracks"),
    ),
    Fixture(
        "redundant-defaults",
        "two default audio tracks",
        with_tracks(Track(Audio(), default=True), Track(Audio("eac3"), default=True)),
        probe("Redundant default flags"),
        plexcleaner("Verified ClearedDefaultFlags", "Redundant Default flags"),
    ),
    Fixture(
        "implied-flag",
        'subtitles named "Forced", without the flag',
        with_tracks(Audio(), Track(Subtitles(), name="Forced")),
        probe("Implied flag"),
        plexcleaner("Verified SetFlags", "Track flags to be set"),
    ),
    Fixture(
        "unwanted-language",
        "German audio beside the English",
        with_tracks(Audio(), Track(Audio(), "de")),
        probe("Several audio languages"),
        plexcleaner("ReMuxed Verified", "Unwanted language tracks"),
    ),
    Fixture(
        "missing-language",
        "audio in the language und",
        with_tracks(Track(Audio(), "und")),
        probe("Missing language"),
        plexcleaner("SetLanguage Verified", "Unknown language tracks"),
    ),
    Fixture(
        "unknown-language",
        "the well-formed IETF tag enc, which maps to no ISO 639-2 code",
        Damaged(with_tracks(Track(Audio(), "en-GB")), (HeaderEdit(b"en-GB", b"enc\0\0"),)),
        probe("Unknown language"),
        plexcleaner("SetLanguage Verified", "Invalid language tags"),
    ),
    Fixture(
        "invalid-language",
        "the malformed IETF tag en_GB",
        Damaged(with_tracks(Track(Audio(), "en-GB")), (HeaderEdit(b"en-GB", b"en_GB"),)),
        probe("Invalid language"),
        plexcleaner("ReMuxed Verified", "Metadata errors"),
    ),
    Fixture(
        "missing-ietf-language",
        "only the old ISO 639-2 language element",
        Matroska(ietf_languages=False),
        probe("Missing IETF language"),
        plexcleaner("ReMuxed Verified", "Metadata errors"),
    ),
)
