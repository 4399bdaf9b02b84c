"""This module has ffmpeg write small JPEG frames of a file's pictures, for people to look at."""

import tempfile
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.media.fingerprint.probing import contained_input

# Of a video that a subject wrote, the frames at these times are kept. They are the same whatever
# its length, so that two builds' frames show the same moments.
FRAME_SECONDS = (0, 0.5, 1.5, 3.5, 7.5)
# A frame fits a square of this many pixels, and takes about 8 kB.
_SIDE = 320
# A seek may land behind a keyframe, so decoding starts this many seconds before the frame.
_LEAD_SECONDS = 5
_TIMEOUT_SECONDS = 60


def series_arguments(index: int) -> list[str]:
    """Return an output for a call that decodes this stream anyway: a JPEG for each of the times."""
    due = (f"eq(selected_n,{n})*gte(t-start_t,{time})" for n, time in enumerate(FRAME_SECONDS))
    return [*_jpeg_arguments(str(index), "+".join(due)), "%d.jpg"]


def jpegs_in(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.glob("*.jpg"))]


def frame_at(path: Path, seconds: float) -> bytes:
    """Return the last frame up to this time, or else the first after it, or else nothing."""
    start = max(seconds - _LEAD_SECONDS, 0)
    lead = seconds - start
    argv = (
        *("ffmpeg", "-nostdin", "-v", "quiet", "-max_error_rate", "1", "-threads", "1"),
        *(("-ss", f"{start:.3f}") if start else ()),
        *("-t", f"{lead + 1:.3f}", *contained_input(path)),
        *_jpeg_arguments("V:0", f"eq(n,0)+lte(t,{lead:.3f})"),
        *("-update", "1", "last.jpg"),  # Each frame overwrites the one before it.
    )
    with tempfile.TemporaryDirectory() as folder:
        process.capture(argv, seconds=_TIMEOUT_SECONDS, cwd=Path(folder))
        return b"".join(jpegs_in(Path(folder)))


def _jpeg_arguments(stream: str, selection: str) -> list[str]:
    size = f"w='max({_SIDE}*min(dar,1),2)':h='max({_SIDE}/max(dar,1),2)':flags=area"
    filters = f"select='{selection}',scale={size},format=yuvj420p,setsar=1,settb=1,setpts=N"
    return [
        *("-map", f"0:{stream}", "-vf", filters, "-filter_threads", "1"),
        *("-fps_mode", "passthrough", "-enc_time_base", "1", "-threads", "1", "-q:v", "6"),
    ]
