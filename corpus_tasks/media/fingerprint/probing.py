"""This module runs ffprobe on a file that anything may have written."""

import errno
import json
import os
from pathlib import Path
from typing import Any

from corpus_tasks.engine import process
from corpus_tasks.errors import Incomplete, Unavailable
from corpus_tasks.media.tools import ffmpeg_input

Report = dict[str, Any]

# Only formats that hold all their data are allowed, so that no playlist leads ffmpeg to another
# file.
_SELF_CONTAINED = (
    "matroska,mov,mpegts,mpeg,avi,asf,flv,ogg,mxf,nut,rm,dv,wtv,ivf,obu,yuv4mpegpipe,"
    "h264,hevc,vvc,vc1,m4v,mpegvideo,mjpeg,"
    "wav,w64,aiff,caf,au,flac,mp3,aac,loas,ac3,eac3,dts,dtshd,truehd,mlp,wv,ape,tta,amr,dsf,"
    "gif,apng,jpeg_pipe,png_pipe,webp_pipe,bmp_pipe,tiff_pipe,ppm_pipe,pgm_pipe,pam_pipe,"
    "j2k_pipe,jpegxl_pipe,exr_pipe,dpx_pipe,srt,ass,webvtt,sup,scc"
)
# No content causes these. ffprobe gives EIO and ENOMEM for broken files too.
_MACHINE_FAULTS = (errno.EMFILE, errno.ENFILE, errno.ENOENT, errno.EACCES, errno.ESTALE)
_PACKET_FIELDS = "packet=stream_index,pts_time,dts_time,duration_time,size,flags,data_hash"


def contained_input(path: Path) -> tuple[str, ...]:
    """Return arguments that open `path`, and no other file whatever it holds."""
    return ("-format_whitelist", _SELF_CONTAINED, *ffmpeg_input(path))


def probe(path: Path, intervals: str) -> Report:
    """Return the header and the packets of `intervals`, or an empty report if it is not media."""
    sections = ("-show_format", "-show_streams", "-show_chapters")
    packets = ("-show_entries", _PACKET_FIELDS, "-show_data_hash", "adler32")
    report = _ffprobe(path, *sections, *packets, "-read_intervals", intervals)
    return report if report.get("streams") and "format" in report else {}


def first_frames_side_data(path: Path, index: int) -> list[Report]:
    """Return the side data of a stream's first pictures, where HDR metadata is found."""
    frames = ("-show_frames", "-select_streams", str(index), "-read_intervals", "%+#4")
    report = _ffprobe(path, *frames)
    return [data for frame in report.get("frames", ()) for data in frame.get("side_data_list", ())]


def _ffprobe(path: Path, *options: str) -> Report:
    argv = ("ffprobe", "-v", "quiet", "-of", "json=compact=1", "-show_error")
    done = process.capture((*argv, *options, *contained_input(path)))
    if report := _parsed(done.stdout):
        if (code := -report.get("error", {}).get("code", 0)) in _MACHINE_FAULTS:
            raise Incomplete(f"ffprobe could not read an output: {os.strerror(code)}. Run again.")
        return report
    # A working ffprobe reports even a refusal, unless the file makes it crash.
    if done.code < 0 and _parsed(process.capture((*argv, "-show_program_version")).stdout):
        return {}
    raise Unavailable(
        f"ffprobe exited {done.code} without a report, so the subject's outputs cannot be "
        "measured. Run `ffprobe -version` to see why, and reinstall ffmpeg."
    )


def _parsed(text: str) -> Report:
    try:
        found = json.loads(text, strict=False)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}
