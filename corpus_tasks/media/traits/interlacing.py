"""Measures whether a video is interlaced, whatever its header says, from a few seconds of it."""

from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.media.fingerprint.probing import contained_input
from corpus_tasks.media.scan.combing import CHECKED_IDET, Combing
from corpus_tasks.media.scan.printing import stamping
from corpus_tasks.media.scan.steps import DECODING
from corpus_tasks.model.traits import INTERLACED, PARTLY_INTERLACED, PROGRESSIVE

_MOST_SPOTS = 5
_SECONDS_APART = 30
_SPOT_FRAMES = 50
# In a transport stream a seek lands between keyframes, and decoding starts at the next.
_MOST_SECONDS_READ = 15


def interlacing_in(*parts: Combing) -> str:
    """Return the trait of a video with these measured parts, or "" if no frame was decoded."""
    if not (seen := [part for part in parts if part.frames]):
        return ""
    if 2 * sum(part.is_mostly_combed for part in seen) > len(seen):
        return INTERLACED
    return PARTLY_INTERLACED if any(part.spans for part in seen) else PROGRESSIVE


def spot_check(path: Path, seconds: float) -> str:
    """Return the trait of a video of this length, by spots that are spread evenly over it."""
    count = min(1 + int(seconds / _SECONDS_APART), _MOST_SPOTS)
    starts = (seconds * (spot + 0.5) / count - 2 for spot in range(count))
    return interlacing_in(*(_combing_at(path, start) for start in starts))


def _combing_at(path: Path, start: float) -> Combing:
    seek = ("-ss", f"{start:.3f}") if start > 0 else ()
    source = (*seek, "-t", str(_MOST_SECONDS_READ), *contained_input(path))
    filters = f"trim=end_frame={_SPOT_FRAMES},{stamping(0)},{CHECKED_IDET},select=0"
    measuring = ("-map", "0:V:0", "-filter:v", filters, "-f", "null", "-")
    done = process.capture(("ffmpeg", *DECODING, *source, *measuring))
    return Combing.parse(done.stdout.splitlines())
