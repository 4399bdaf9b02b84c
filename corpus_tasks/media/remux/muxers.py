"""This module has ffmpeg write each container in the way that the sample was written."""

import math
import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

from corpus_tasks.media.mp4.boxes import top_level
from corpus_tasks.media.remux.remux_input import (
    AVI,
    MATROSKA,
    MP4,
    InputStream,
    RemuxInput,
    probe_input,
)
from corpus_tasks.media.tools import run_tool

Arguments = tuple[str, ...]

_MUXER_BY_BRAND = {"qt ": "mov", "3gp": "3gp", "3g2": "3g2", "M4A": "ipod", "M4B": "ipod"}
# The MP4 muxer doubles a picture's time scale until it reaches this.
_LEAST_MP4_TIMESCALE = 10_000
_CHUNK_HEADER = 8
_LIST_HEADER = 12


@dataclass(frozen=True, slots=True)
class Muxer:
    """The options with which ffmpeg writes one container."""

    options: Arguments
    # This gives the muxer's time base for a stream. ffmpeg 5 hands bitstream filters such
    # timestamps, but tells them the input's time base, unless it is given the right one.
    time_base: Callable[[InputStream], Fraction] = lambda stream: stream.time_base


def same_muxer(sample: RemuxInput) -> Muxer:
    if muxer := _MUXERS.get(sample.container):
        return muxer(sample)
    return Muxer(("-f", sample.container.split(",")[0]))


def mp4_muxer(sample: RemuxInput) -> Muxer:
    layout = _mp4_layout(sample) if sample.container == MP4 else ("-f", "mp4")
    # Without -strict, the Dolby Vision record is dropped, and FLAC and TrueHD are refused.
    return Muxer(("-strict", "experimental", *layout), _mp4_time_base)


def _mp4_layout(sample: RemuxInput) -> Arguments:
    brand = sample.tags.get("major_brand", "qt  ").split(";")[0]
    kinds = [box.kind for box in top_level(sample.link) if box.kind in (b"moov", b"mdat", b"moof")]
    flags = "+faststart" if kinds[:1] == [b"moov"] else "-faststart"
    if b"moof" in kinds:
        flags = "+frag_keyframe+delay_moov+default_base_moof"
    has_timecode_track = any(track.codec_tag == "tmcd" for track in sample.tracks)
    return (
        *("-movflags", flags, "-write_tmcd", str(int(has_timecode_track))),
        *_encoder_as("encoding_tool", sample),
        *("-brand", brand, "-f", _MUXER_BY_BRAND.get(brand[:3], "mp4")),
    )


def _mp4_time_base(stream: InputStream) -> Fraction:
    timescale = stream.sample_rate or stream.time_base.denominator
    if stream.kind == "video" and timescale < _LEAST_MP4_TIMESCALE:
        timescale <<= math.ceil(math.log2(_LEAST_MP4_TIMESCALE / timescale))
    return Fraction(1, timescale)


def _matroska(sample: RemuxInput) -> Muxer:
    options = ("-default_mode", "passthrough", "-f", "webm" if sample.is_webm else "matroska")
    return Muxer(options, lambda _: Fraction(1, 1000))


def _avi(sample: RemuxInput) -> Muxer:
    # Without -copytb, ffmpeg doubles the frame rate and pads with empty frames.
    options = ("-copytb", "1", *_encoder_as("ISFT", sample), "-f", "avi")
    # How sound is counted depends on the codec and on the muxer's version, so ask by a trial.
    trial = sample.folder / "trial.avi"
    run_tool(
        *("ffmpeg", "-v", "error", "-nostdin", "-y", *sample.input, "-map", "0", "-c", "copy"),
        *("-t", "0.1", *options, trial.name),
        folder=sample.folder,
    )
    time_bases = {stream.index: stream.time_base for stream in probe_input(trial).streams}
    return Muxer(options, lambda stream: time_bases.get(stream.index, stream.time_base))


def _program_stream(sample: RemuxInput) -> Muxer:
    is_mpeg1 = sample.first_bytes[4] >> 4 == 2
    return Muxer(("-f", "mpeg" if is_mpeg1 else "vob"))


def _transport_stream(sample: RemuxInput) -> Muxer:
    is_m2ts = sample.first_bytes.find(b"G") == 4
    return Muxer(("-mpegts_m2ts_mode", str(int(is_m2ts)), "-f", "mpegts"))


def _encoder_as(key: str, sample: RemuxInput) -> Arguments:
    """Return options that keep the "encoder" tag as `key`, since a bit-exact muxer drops it."""
    return ("-metadata", f"{key}={sample.tags['encoder']}") if "encoder" in sample.tags else ()


class _RiffChunk(NamedTuple):
    name: bytes  # of a list, the kind of list
    start: int
    end: int


def is_cut_off_avi(path: Path) -> bool:
    length = path.stat().st_size
    with path.open("rb") as file:
        return any(
            chunk.end > length for chunk in _chunks(file, 0, length) if chunk.name[:3] == b"AVI"
        )


def cut_off_avi(clip: Path) -> None:
    """Remove the index and the last byte of data, since a remux finishes a cut-off AVI file."""
    with clip.open("r+b") as file:
        parts = _chunks(file, _LIST_HEADER, clip.stat().st_size)
        if frames := next((chunk for chunk in parts if chunk.name == b"movi"), None):
            last = max(
                _chunks(file, frames.start + _LIST_HEADER, frames.end), key=lambda c: c.start
            )
            file.truncate(last.end - 1)


def _chunks(file: BinaryIO, start: int, stop: int) -> Iterator[_RiffChunk]:
    while start + _CHUNK_HEADER <= stop:
        header = os.pread(file.fileno(), _LIST_HEADER, start).ljust(_LIST_HEADER)
        name, size, kind = struct.unpack("<4sI4s", header)
        if not name.strip(b"\0"):
            return
        yield _RiffChunk(
            kind if name in (b"RIFF", b"LIST") else name, start, start + _CHUNK_HEADER + size
        )
        start += _CHUNK_HEADER + size + size % 2


_MUXERS: dict[str, Callable[[RemuxInput], Muxer]] = {
    MATROSKA: _matroska,
    MP4: mp4_muxer,
    AVI: _avi,
    "mpeg": _program_stream,
    "mpegts": _transport_stream,
    "aac": lambda _: Muxer(("-f", "adts")),
    "mp3": lambda sample: Muxer(("-f", "mp2" if sample.lead.codec == "mp2" else "mp3")),
}
