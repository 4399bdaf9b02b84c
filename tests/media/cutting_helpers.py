"""Tiny media for the cutters' tests, and what plain ffmpeg makes of a clip."""

import functools
import json
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

from hypothesis import strategies as st

from corpus_tasks.media.cutting import cut
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.windows import Window, merged
from tests.needs import need_tools

SECONDS = 20
HEAD = (Window(0, 1),)
MIDDLE = (Window(9.3, 10.2),)
TWO = (Window(3.2, 4.1), Window(15.4, 16.1))

H264 = "-c:v libx264 -preset veryfast -g 24 -sc_threshold 0"
OPEN_HEVC = "-c:v libx265 -preset ultrafast -x265-params keyint=24:log-level=none"
OPEN_MPEG2 = "-c:v mpeg2video -bf 2 -g 12"

windows = st.lists(
    st.builds(lambda at, length: Window(at, at + length), st.floats(0, 25), st.floats(0.3, 3)),
    min_size=1,
    max_size=4,
).map(merged)

_SOURCES = "-f lavfi -i testsrc2=s=64x64:r=24 -f lavfi -i sine=r=48000"
_FOLDER = tempfile.TemporaryDirectory()
_inventory = functools.cache(take_inventory)  # Samples never change.


def tool(*argv):
    need_tools(argv[0])
    return subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)


def ffmpeg(*argv):
    done = tool("ffmpeg", "-v", "error", "-nostdin", "-y", *argv)
    assert done.returncode == 0, done.stderr


@functools.cache
def encoded(suffix, options):
    """Made once for all tests, so never to be changed."""
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name)) / f"sample{suffix}"
    ffmpeg(*_SOURCES.split(), "-t", str(SECONDS), "-threads", "1", *options.split(), path)
    return path


def clip_of(source, method, windows, tmp_path):
    target = Path(tempfile.mkdtemp(dir=tmp_path)) / "clip"
    return target, cut(source, _inventory(source), method, windows, target)


def decode_errors(path):
    streams = ("-map", "0:v?", "-map", "0:a?", "-fps_mode", "passthrough")
    return tool("ffmpeg", "-v", "error", "-nostdin", "-i", path, *streams, "-f", "null", "-").stderr


def ffprobe(path, *options):
    return json.loads(tool("ffprobe", "-v", "error", "-of", "json", *options, path).stdout)


def packets(path):
    return _packets(path, path.stat().st_ctime_ns)


@functools.cache
def _packets(path, _version):
    entries = "packet=stream_index,codec_type,pts_time,dts_time,size,pos,flags,data_hash"
    return ffprobe(path, "-show_data_hash", "crc32", "-show_entries", entries)["packets"]


def payloads(path):
    return {(packet["stream_index"], packet["data_hash"]) for packet in packets(path)}


@functools.cache
def _origin(path):
    return float(ffprobe(path, "-show_format")["format"]["start_time"])


def payloads_shown_in(path, windows):
    timed = [packet for packet in packets(path) if "pts_time" in packet]
    origin = _origin(path)
    return {
        (packet["stream_index"], packet["data_hash"])
        for packet in timed
        if any(w.start <= float(packet["pts_time"]) - origin < w.end - 0.05 for w in windows)
    }


def steps(path):
    """Every difference between one DTS and the next of its track."""
    tracks = {}
    for packet in packets(path):
        if "dts_time" in packet and packet["codec_type"] in ("video", "audio"):
            tracks.setdefault(packet["stream_index"], []).append(float(packet["dts_time"]))
    return [later - earlier for times in tracks.values() for earlier, later in pairwise(times)]


def assert_faithful(clip, source):
    assert take_inventory(clip).differences(_inventory(source)) == []
    assert decode_errors(clip) == ""
    assert 0 < min(steps(clip)) <= max(steps(clip)) < 0.3
