"""This module runs ffmpeg to decode a file's tracks into tiny pictures and levels of sound.

The log holds errors only: at any higher level ffmpeg's threads write into each other's lines.
Each video track writes files of its own. All audio shares one graph, and so one thread, which
prints to stdout: a graph is built anew when a track changes its channels, and would empty a file.
"""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from corpus_tasks.engine import process
from corpus_tasks.errors import Incomplete, Unavailable
from corpus_tasks.media.fingerprint.header import kind_of
from corpus_tasks.media.fingerprint.jpegs import jpegs_in, series_arguments
from corpus_tasks.media.fingerprint.probing import Report, contained_input
from corpus_tasks.model.series import BIN_SECONDS

SIDE = 8  # of a tiny picture, whose Y, U and V all have this size
CELLS = SIDE * SIDE
SOUND_RATE = 8000

_CHUNK_SAMPLES = SOUND_RATE // 20
# Combing needs every line of a picture, but few of its columns.
_COLUMNS = 128
_LEAST_SIDE = 16
# At its usual threshold, idet takes sharp test patterns for interlaced.
_IDET_THRESHOLD = 1.1
_ORDER = "lavfi.idet.single.current_frame"
_INTERRUPTED = 255
_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE)
_LEAST_FREE_BYTES = 1 << 20
_TIME = re.compile(r"^frame:\d+ +pts:(\S+)", re.MULTILINE)
_LEVEL = re.compile(r"RMS_level=(\S+)")
_CROSSINGS = re.compile(r"Zero_crossings_rate=(\S+)")
_TRACK = re.compile(r"^track=(\d+)$", re.MULTILINE)
_TEST_INPUT = ("-f", "lavfi", "-i", "color=s=16x16:d=0.1[out0];sine=d=0.1[out1]")
_TEST_STREAMS = ({"index": 0, "codec_type": "video"}, {"index": 1, "codec_type": "audio"})


class Excerpt(NamedTuple):
    """The part of a file to decode, in seconds from its start."""

    start: float
    seconds: float


class Frame(NamedTuple):
    """One decoded frame, as a tiny picture with measures of its combing."""

    time: float  # from the start of the excerpt
    picture: bytes
    combing: bytes  # how each line differs from the next, and then from the one after it
    field_order: str  # idet's verdict: tff or bff if it sees combing


class Chunk(NamedTuple):
    """A twentieth of a second of sound. Each list has a value for each channel."""

    time: float
    powers: list[float]
    crossing_rates: list[float]


@dataclass(slots=True)
class Decoded:
    """What a decode gave, by the index of the stream."""

    frames: dict[int, list[Frame]] = field(default_factory=dict)
    chunks: dict[int, list[Chunk]] = field(default_factory=dict)
    captioned: set[int] = field(default_factory=set)
    has_errors: bool = False
    jpegs: list[bytes] = field(default_factory=list)  # of the first video, if it is decoded whole


def decode(path: Path, streams: Sequence[Report], excerpt: Excerpt | None) -> Decoded:
    """Decode these video and audio streams, either whole or for one excerpt."""
    decoded = Decoded()
    seek = ("-noaccurate_seek", "-ss", f"{excerpt.start:.3f}") if excerpt and excerpt.start else ()
    source = (*seek, *contained_input(path))
    if not streams or _run(source, streams, excerpt, decoded):
        return decoded
    _require_working_ffmpeg()
    # A failure counts only if it comes again: the machine may have been short of memory or threads.
    # Each track has a run of its own now, since one that cannot be decoded stops them all.
    decoded = Decoded()
    for stream in streams:
        _run(source, [stream], excerpt, decoded)
    return decoded


def _require_working_ffmpeg() -> None:
    decoded = Decoded()
    if not _run(_TEST_INPUT, _TEST_STREAMS, None, decoded) or decoded.has_errors:
        raise Unavailable(
            "ffmpeg cannot decode a test pattern, so the subject's outputs cannot be measured. "
            "Run `ffmpeg -version` to see why, and install ffmpeg 5.1 or later."
        )


def _run(
    source: Sequence[str], streams: Sequence[Report], excerpt: Excerpt | None, decoded: Decoded
) -> bool:
    """Add one run's results to `decoded`. Return whether ffmpeg succeeded and gave anything."""
    videos = [stream for stream in streams if kind_of(stream) == "video"]
    audios = [stream["index"] for stream in streams if kind_of(stream) == "audio"]
    argv = [
        *("ffmpeg", "-nostdin", "-nostats", "-v", "error", "-max_error_rate", "1"),
        # With more threads, damage is concealed in another way each time.
        *("-filter_complex_threads", "1", "-threads", "1"),
        *("-noautorotate", "-reinit_filter:v", "0", *source),
        *(word for stream in videos for word in _video_arguments(stream, excerpt)),
        *(_audio_arguments(audios, excerpt) if audios else ()),
        *(series_arguments(videos[0]["index"]) if videos and not excerpt else ()),
    ]
    with tempfile.TemporaryDirectory() as folder:
        done = process.capture(argv, cwd=Path(folder))
        _refuse_outside_failure(done, Path(folder))
        frames = {stream["index"]: _frames(Path(folder), stream["index"]) for stream in videos}
        decoded.captioned |= {index for index in frames if _read(Path(folder), f"{index}.captions")}
        decoded.jpegs = decoded.jpegs or jpegs_in(Path(folder))
    chunks = _chunks(done.stdout)
    decoded.frames |= frames
    decoded.chunks |= chunks
    decoded.has_errors |= bool(done.code or done.stderr.strip())
    return done.code == 0 and bool(chunks or any(frames.values()))


def _refuse_outside_failure(done: process.Completed, folder: Path) -> None:
    if done.code == _INTERRUPTED:
        raise Incomplete("ffmpeg was interrupted while it measured an output. Run again.")
    # A filter that cannot write its file does not say so.
    is_full = shutil.disk_usage(folder).free < _LEAST_FREE_BYTES
    for cause in map(os.strerror, _MACHINE_FAULTS):
        if is_full or cause in done.stderr:
            raise Incomplete(
                f"ffmpeg could not measure an output in {tempfile.gettempdir()}: {cause}. "
                "Free some room there, or set TMPDIR, and run again."
            )


def _video_arguments(stream: Report, excerpt: Excerpt | None) -> list[str]:
    index, lines = stream["index"], max(stream.get("height", 0), _LEAST_SIDE)
    shrink = f"scale={SIDE}:{SIDE}:flags=area+accurate_rnd,format=yuv444p,setpts=N/TB"
    columns = min(max(stream.get("width", 0), _LEAST_SIDE), _COLUMNS)
    near, far = "-1 2 -1", "-1 0 2 0 -1"
    gain = "0rdiv=1:1rdiv=1"  # ffmpeg 5.1 takes no other, whatever it is told.
    graph = (
        f"[0:{index}]"
        # A seek lands on a keyframe before the excerpt, wherever the encoder put it.
        + (f"trim=start=-{BIN_SECONDS}:end={excerpt.seconds}," if excerpt else "")
        + f"scale={columns}:{lines}:flags=neighbor+accurate_rnd:out_range=tv,format=yuv444p,"
        f"settb=1/1000,metadata=delete,metadata=add:seen:1,metadata=print:file={index}.times,"
        "split=3[picture][lines][marks];"
        f"[picture]{shrink}[p{index}];"
        f"[lines]shuffleplanes=0:0:0:0,convolution=0m={near}:1m={far}:0mode=column:1mode=column:{gain},"
        f"{shrink}[c{index}];"
        f"[marks]extractplanes=y,idet={_IDET_THRESHOLD},metadata=print:{_ORDER}:file={index}.orders,"
        f"sidedata=select:A53_CC,metadata=print:file={index}.captions,nullsink"
    )
    raw = ("-fps_mode", "passthrough", "-enc_time_base", "1", "-threads", "1", "-f", "rawvideo")
    return [
        *("-filter_complex", graph),
        *("-map", f"[p{index}]", *raw, f"{index}.pictures"),
        *("-map", f"[c{index}]", *raw, f"{index}.combing"),
    ]


def _audio_arguments(indexes: Sequence[int], excerpt: Excerpt | None) -> list[str]:
    measures = "measure_overall=none:measure_perchannel=RMS_level+Zero_crossings_rate"
    chains = (
        f"[0:{index}]"
        + (f"atrim=end={excerpt.seconds}," if excerpt else "")
        # A short filter is quick, and lets the power of high notes through.
        + f"aresample={SOUND_RATE}:filter_size=2:osf=fltp,asetnsamples={_CHUNK_SAMPLES}:p=0,"
        f"asettb=1/1000,ametadata=delete,astats=metadata=1:reset=1:{measures},"
        rf"ametadata=add:track:{index},ametadata=print:direct=1:file=pipe\\:1,aselect=0[a{index}]"
        for index in indexes
    )
    maps = (word for index in indexes for word in ("-map", f"[a{index}]"))
    return ["-filter_complex", ";".join(chains), *maps, "-f", "null", "-"]


def _read(folder: Path, name: str) -> bytes:
    path = folder / name
    return path.read_bytes() if path.exists() else b""


def _seconds(milliseconds: str) -> float:
    return 0 if milliseconds == "NOPTS" else int(milliseconds) / 1000


def _frames(folder: Path, index: int) -> list[Frame]:
    times = _TIME.findall(_read(folder, f"{index}.times").decode())
    pictures, combing = (_read(folder, f"{index}.{kind}") for kind in ("pictures", "combing"))
    orders = chain(
        re.findall(f"{_ORDER}=(.*)", _read(folder, f"{index}.orders").decode()), repeat("")
    )
    size = 3 * CELLS
    starts = range(0, min(len(pictures), len(combing)) - size + 1, size)
    return [
        Frame(_seconds(time), pictures[at : at + size], combing[at : at + 2 * CELLS], order)
        for time, at, order in zip(times, starts, orders, strict=False)
    ]


def _chunks(printed: str) -> dict[int, list[Chunk]]:
    chunks: dict[int, list[Chunk]] = {}
    _, *pieces = _TIME.split(printed)
    for time, record in zip(pieces[::2], pieces[1::2], strict=True):
        if track := _TRACK.search(record):
            powers = [_power(float(decibels)) for decibels in _LEVEL.findall(record)]
            rates = [float(rate) for rate in _CROSSINGS.findall(record)]
            chunks.setdefault(int(track[1]), []).append(Chunk(_seconds(time), powers, rates))
    return chunks


def _power(decibels: float) -> float:
    """Return a level as a power of at most 1. Damage can decode to far more, or to no number."""
    return 10 ** (decibels / 10) if decibels < 0 else 1
