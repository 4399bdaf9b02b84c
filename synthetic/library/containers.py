"""These fixtures are the clean control, other containers, and Matroska's tags and attachments."""

from synthetic.fixture import Fixture
from synthetic.library.shorthand import CLEAN, plexcleaner, probe, probe_errors, with_tracks
from synthetic.mux import FONT, Attachment, Matroska, Remux
from synthetic.options import FRAME_RATE
from synthetic.streams import Audio, Picture, Subtitles, Verbatim

# Matroska rounds times to milliseconds. Left so in a transport stream, they make mkvmerge guess
# a wrong frame rate, which would be a second defect.
_EXACT_MP4 = Remux(CLEAN, "mp4", arguments=("-video_track_timescale", str(FRAME_RATE)))
_REMUXED = plexcleaner(
    "SetLanguage ReMuxed Verified FileReNamed ClearedDefaultFlags",
    "ReMux extension",
    "Redundant Default flags",
    "Unknown language tracks",
)
_REENCODED = plexcleaner(
    "SetLanguage ReMuxed ReEncoded Verified FileReNamed ClearedDefaultFlags",
    "ReMux extension",
    "Redundant Default flags",
    "Tracks requiring re-encode",
    "Unknown language tracks",
)
_NOT_MATROSKA = plexcleaner(
    "ReMuxed Verified ClearedDefaultFlags",
    "Non-Matroska container",
    "Redundant Default flags",
)

FIXTURES = (
    Fixture(
        "clean",
        "H.264 and AC-3 in Matroska, with nothing wrong",
        CLEAN,
        probe(),
        plexcleaner("Verified"),
    ),
    Fixture(
        "mp4",
        "H.264 and AC-3 in MP4",
        Remux(CLEAN, "mp4"),
        probe("Container: mp4"),
        plexcleaner(
            "ReMuxed Verified FileReNamed ClearedDefaultFlags",
            "ReMux extension",
            "Redundant Default flags",
        ),
    ),
    Fixture(
        "ts",
        "H.264 and AC-3 in an MPEG transport stream",
        Remux(_EXACT_MP4, "ts"),
        probe("Container: mpegts"),
        _REMUXED,
    ),
    Fixture(
        "avi",
        "MPEG-4 part 2 in AVI",
        Remux(CLEAN, "avi", video="mpeg4", arguments=("-vtag", "DX50")),
        probe("Container: avi", "Video codec: mpeg4", "Missing language"),
        _REENCODED,
    ),
    Fixture(
        "avi-missing-timestamps",
        "B-frames in AVI, which has no timestamps to order them by",
        Remux(CLEAN, "avi", video="mpeg4", arguments=("-bf", "2")),
        probe("Container: avi", "Video codec: mpeg4", "Missing language", "Missing timestamps"),
        _REMUXED,
    ),
    Fixture(
        "wmv",
        "Windows Media video and audio",
        Remux(CLEAN, "wmv", video="wmv2", audio="wmav2"),
        probe("Container: asf", "Video codec: wmv2", "Audio codec: wmav2"),
        plexcleaner(
            "ReMuxed ReEncoded Verified FileReNamed",
            "ReMux extension",
            "Tracks requiring re-encode",
        ),
    ),
    Fixture(
        "mpeg2-ps",
        "MPEG-2 in a program stream",
        Remux(CLEAN, "mpg", video="mpeg2video", arguments=("-q:v", "2")),
        probe("Container: mpeg", "Video codec: mpeg2video", "Missing language"),
        _REENCODED,
    ),
    Fixture(
        "renamed-mp4",
        "MP4 named .mkv",
        Remux(CLEAN, "mp4"),
        probe("Container: mp4", "Extension mismatch"),
        _NOT_MATROSKA,
        extension="mkv",
    ),
    Fixture(
        "renamed-mp4-mov-text",
        "MP4 named .mkv, with subtitles that Matroska cannot hold",
        Remux(with_tracks(Audio(), Subtitles()), "mp4", subtitles="mov_text"),
        probe("Container: mp4", "Extension mismatch"),
        _NOT_MATROSKA,
        extension="mkv",
    ),
    Fixture(
        "no-cues",
        "no seek index",
        Matroska(cues=False),
        probe("Seek index unusable"),
        plexcleaner("ReMuxed Verified"),
    ),
    Fixture(
        "tags",
        "statistics tags and a title",
        Matroska(title="Synthetic", statistics_tags=True),
        probe("Tags"),
        plexcleaner("Verified ClearedTags", "Tags"),
    ),
    Fixture(
        "cover-art",
        "an attached picture",
        Matroska(attachments=(Attachment(Picture(), "cover.jpg", "image/jpeg"),)),
        probe("Cover art"),
        plexcleaner("Verified RemovedAttachments", "Attachments"),
    ),
    Fixture(
        "cover-art-65x65",
        "an attached picture of a size that video encoders refuse",
        Matroska(attachments=(Attachment(Picture((65, 65)), "cover.jpg", "image/jpeg"),)),
        probe("Cover art"),
        plexcleaner("Verified RemovedAttachments", "Attachments"),
    ),
    Fixture(
        "font",
        "an attached font",
        Matroska(attachments=(FONT,)),
        probe("Attachments"),
        plexcleaner("Verified RemovedAttachments", "Attachments"),
    ),
    Fixture(
        "empty",
        "no bytes at all",
        Verbatim(b""),
        probe("Empty file"),
        plexcleaner("", failed="GetMediaProps"),
        extension="mkv",
    ),
    Fixture(
        "not-media",
        "a web page named .mkv",
        Verbatim(b"<html>404</html>\n"),
        probe_errors("Not media"),
        plexcleaner("", failed="GetMediaProps"),
        extension="mkv",
    ),
)
