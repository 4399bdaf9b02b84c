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
from synthetic.errors import BadBitstream, BadRecipe, MissingEncoder, SyntheticError, ToolFailed
from synthetic.fixture import Fixture, PlexCleanerFindings, ProbeFindings
from synthetic.library import FIXTURES
from synthetic.mux import Attachment, Matroska, Remux, Track
from synthetic.options import FRAME_RATE, SMALL, UHD, Options, Share, Span
from synthetic.streams import Audio, Picture, Silence, Subtitles, Verbatim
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
    "BadBitstream",
    "BadNalLength",
    "BadRecipe",
    "BrokenAudio",
    "BrokenSlice",
    "Builder",
    "CoarseVideo",
    "Damage",
    "Damaged",
    "Exactly",
    "Fixture",
    "HeaderEdit",
    "Matroska",
    "MissingEncoder",
    "Options",
    "Picture",
    "PlexCleanerFindings",
    "ProbeFindings",
    "Recipe",
    "Remux",
    "RepeatedAudioTimestamps",
    "RepeatedVideoTimestamps",
    "Run",
    "Share",
    "Silence",
    "Slowed",
    "Span",
    "Subtitles",
    "SyntheticError",
    "ToolFailed",
    "Tools",
    "Track",
    "Truncated",
    "Verbatim",
    "Video",
]
