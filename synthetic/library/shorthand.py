"""These helpers keep the tables of fixtures short."""

from synthetic.builder import Recipe
from synthetic.fixture import PlexCleanerFindings, ProbeFindings
from synthetic.mux import Matroska, Track
from synthetic.streams import Audio
from synthetic.video import Video

CLEAN = Matroska()
BAD_DTS = "Verify detected non-monotonic DTS timestamps"  # One of PlexCleaner's detections.


def with_video(video: Video) -> Matroska:
    """Return the clean file with other video."""
    return Matroska((video, Audio()))


def with_tracks(*tracks: Track | Recipe) -> Matroska:
    """Return the clean file's video with other tracks."""
    return Matroska((Video(), *tracks))


def probe(*detections: str) -> ProbeFindings:
    return ProbeFindings(frozenset(detections))


def probe_errors(*detections: str, signature: str | None = None) -> ProbeFindings:
    signatures = frozenset([signature] if signature else [])
    return ProbeFindings(frozenset(detections), signatures, errors=True)


def plexcleaner(state: str, *detections: str, failed: str | None = None) -> PlexCleanerFindings:
    """Return the findings that a real run gave. `state` is words separated by spaces."""
    return PlexCleanerFindings(frozenset(state.split()), frozenset(detections), failed)


DEINTERLACED = plexcleaner(
    "ReMuxed DeInterlaced Verified ClearedTags ClearedDefaultFlags",
    "Interlaced video",
    "Redundant Default flags",
    "Tags",
)
