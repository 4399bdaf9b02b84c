"""Builds the command lines of the two scans. They fit any file, so neither waits for the other.

The decode logs errors only: at any higher level ffmpeg's threads write into each other's lines.
Filters print the rest. Each track's clock prints a tick to stderr, among the errors, which dates
them. The first video track's frames print their marks to stdout.
"""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from corpus_tasks.engine.launcher import Step
from corpus_tasks.media.scan.combing import IDET
from corpus_tasks.media.scan.printing import CLOCKS, printing, stamping
from corpus_tasks.media.tools import ffmpeg_input

PACKETS = "packets"
DECODE = "decode"

VIDEO_CLOCKS = range(2)
AUDIO_CLOCKS = range(2, CLOCKS)
TICK = "tick"

DECODING = (
    *("-nostdin", "-nostats", "-v", "repeat+error"),
    # By default a high share of errors is a failure, which a clip may have and its sample not.
    *("-max_error_rate", "1", "-copyts", "-filter_threads", "1", "-threads", "1"),
)


class Mark(StrEnum):
    """A property or a kind of side data that a frame may carry."""

    CAPTIONS = "captions"
    INTERLACED = "interlaced"
    MASTERING_DISPLAY = "mastering"
    HDR10_PLUS = "hdr10plus"
    DOLBY_VISION = "dolbyvision"


def _every(seconds: float) -> str:
    # At the first frame the difference is not a number, so not less than anything.
    return f"select='not(lt(abs(t-prev_selected_t),{seconds}))'"


_MARKED_FRAMES = {
    Mark.CAPTIONS: f"sidedata=select:A53_CC,{_every(0.1)}",
    Mark.INTERLACED: f"select=interlace_type,{_every(0.1)}",
    Mark.MASTERING_DISPLAY: f"sidedata=select:MASTERING_DISPLAY_METADATA,{_every(60)}",
    Mark.HDR10_PLUS: f"sidedata=select:DYNAMIC_HDR_PLUS,{_every(60)}",
    Mark.DOLBY_VISION: f"sidedata=select:23,{_every(60)}",  # ffmpeg 5.1 has no name for the RPU.
}


def packet_step(file: Path) -> Step:
    """Return the step that lists every packet. ffprobe fixes the fields' order, which is this."""
    entries = (
        "library_version=name,major,minor",
        "packet=stream_index,pts,dts,duration,size,pos,flags",
        "stream=index,codec_name,codec_type,time_base",
        "stream_disposition=attached_pic",
        "format=format_name,start_time,size",
    )
    # Only the verbose log says that a file which cannot be opened has no bytes.
    log = ("-hide_banner", "-v", "repeat+level+verbose")
    report = ("-of", "csv", "-show_entries", ":".join(entries))
    return Step(PACKETS, ("ffprobe", *log, *report, *ffmpeg_input(file)))


def decode_step(file: Path, combing: str | None = IDET, reading: Sequence[str] = ()) -> Step:
    """Return the step that decodes all video and audio once, with one thread for each track.

    `combing` names the filters that measure it. `reading` holds more options of the input.
    """
    tracks = ("-map", "0:V?", "-map", "0:a?")
    filters = (word for pair in _filters(combing).items() for word in pair)
    output = ("-threads", "1", "-f", "null", "-")
    source = (*reading, *ffmpeg_input(file))
    return Step(DECODE, ("ffmpeg", *DECODING, *source, *tracks, *filters, *output))


def _filters(combing: str | None) -> dict[str, str]:
    """Return the filter graphs by their option. Of those that fit a track, the last wins.

    Every graph ends by dropping its frames, or ffmpeg would hold them until each track has begun.
    """
    main, other_video = VIDEO_CLOCKS
    *own_audio, other_audio = AUDIO_CLOCKS
    return {
        "-filter:v": f"{_clock(other_video)},select=0",
        "-filter:v:0": f"{_clock(main)},{_inspection(combing)},select=0",
        "-filter:a": _audio_clock(other_audio),
        **{f"-filter:a:{track}": _audio_clock(clock) for track, clock in enumerate(own_audio)},
    }


def _inspection(combing: str | None) -> str:
    """Return the graph that prints marks and combing. idet is last, as it overwrites the flags."""
    fork = f"split={len(Mark) + 1}{''.join(f'[{mark}]' for mark in Mark)}[all]"
    branches = (
        f"[{mark}]{frames},{_announce(mark, pipe=1)},nullsink"
        for mark, frames in _MARKED_FRAMES.items()
    )
    return ";".join((fork, *branches, f"[all]{combing or 'null'}"))


def _audio_clock(clock: int) -> str:
    # TrueHD has 1,200 frames in a second.
    return f"a{_every(0.05)},{_clock(clock, 'a')},aselect=0"


def _clock(clock: int, a: str = "") -> str:
    """Return the filters that print a tick per frame. `a` is the prefix of audio filters' names."""
    return f"{stamping(clock, a)},{_announce(TICK, pipe=2, a=a)}"


def _announce(key: str, *, pipe: int, a: str = "") -> str:
    return f"{a}metadata=add:{key}:1,{a}{printing(key, pipe=pipe)}"
