"""This library builds media files with known defects from nothing, with ffmpeg and mkvmerge.

builder = Builder(Path("cache"))
builder.write(FIXTURES["broken-slice"].recipe, Path("broken.mkv"))

captioned = Matroska((Video(captions=Span(60, 70)), Audio()))
two_defects = Damaged(captioned, (BrokenSlice(at=200),))
builder.write(two_defects, Path("long.mkv"), Options(seconds=300))
"""

from synthetic.builder import AtLeast, Builder, Exactly, Recipe
from synthetic.damage import (
    BadNalLength,
    BrokenAudio,
    BrokenSlice,
    Damage,
    Damaged,
    HeaderEdit,
    RepeatedAudioTimestamps,
    RepeatedVideoTimestamps,
    Truncated,
)
from synthetic.described.faults import (
    BadBytes,
    CutOff,
    LostPackets,
    Overwritten,
    Retimed,
    WrongLength,
)
from synthetic.described.json_form import from_json, to_json
from synthetic.described.media_file import MediaFile
from synthetic.described.tracks import (
    AudioTrack,
    DataTrack,
    DolbyVision,
    Peak,
    Period,
    SubtitleTrack,
    VideoTrack,
)
from synthetic.errors import BadBitstream, BadRecipe, MissingEncoder, SyntheticError, ToolFailed
from synthetic.fixture import Fixture, PlexCleanerFindings, ProbeFindings
from synthetic.library import FIXTURES
from synthetic.mux import Attachment, Matroska, Remux, Track
from synthetic.options import FRAME_RATE, SMALL, UHD, Options, Share, Span
from synthetic.streams import Audio, Picture, PngPicture, Silence, Subtitles, Verbatim
from synthetic.tools import Run, Tools
from synthetic.video import CoarseVideo, Slowed, Video

__all__ = [
    "FIXTURES",
    "FRAME_RATE",
    "SMALL",
    "UHD",
    "AtLeast",
    "Attachment",
    "Audio",
    "AudioTrack",
    "BadBitstream",
    "BadBytes",
    "BadNalLength",
    "BadRecipe",
    "BrokenAudio",
    "BrokenSlice",
    "Builder",
    "CoarseVideo",
    "CutOff",
    "Damage",
    "Damaged",
    "DataTrack",
    "DolbyVision",
    "Exactly",
    "Fixture",
    "HeaderEdit",
    "LostPackets",
    "Matroska",
    "MediaFile",
    "MissingEncoder",
    "Options",
    "Overwritten",
    "Peak",
    "Period",
    "Picture",
    "PlexCleanerFindings",
    "PngPicture",
    "ProbeFindings",
    "Recipe",
    "Remux",
    "RepeatedAudioTimestamps",
    "RepeatedVideoTimestamps",
    "Retimed",
    "Run",
    "Share",
    "Silence",
    "Slowed",
    "Span",
    "SubtitleTrack",
    "Subtitles",
    "SyntheticError",
    "ToolFailed",
    "Tools",
    "Track",
    "Truncated",
    "Verbatim",
    "Video",
    "VideoTrack",
    "WrongLength",
    "from_json",
    "to_json",
]
