"""This module cuts any number of time ranges in one stream copy by ffmpeg.

The concat demuxer opens the sample once for each range and seeks to it, so the cost follows the
clip. It is not exact: it also gives packets from before and after. So each range is read shifted
far from the others in time, and two bitstream filters do the cutting: `noise` drops what is outside
the ranges, and `setts` moves the rest together.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path

from corpus_tasks.media.remux.muxers import Arguments, Muxer
from corpus_tasks.media.remux.remux_input import MATROSKA, MP4, InputStream, RemuxInput
from corpus_tasks.media.remux.time_ranges import SLACK, TimeRange
from corpus_tasks.media.tools import ffmpeg_input, run_tool
from corpus_tasks.model.windows import Window

# This is less than any frame lasts, and more than timestamps are rounded by.
_TOLERANCE = 0.0002
# Ranges are read at least twice this many seconds apart.
_MARGIN = 30


@dataclass(frozen=True, slots=True)
class _ShiftedRange:
    part: TimeRange
    read_shift: float  # what the concat demuxer adds to the sample's timestamps
    clip_shift: float  # what the clip adds to them
    is_last: bool

    def as_read_in(self, time_base: Fraction) -> "_ShiftedRange":
        """Return the range as one stream has it. Concat rounds its shift to the time base.

        That may be a whole frame, as in AVI. ffmpeg rounds a half away from zero.
        """
        ticks = abs(Fraction(f"{self.read_shift:f}")) / time_base
        shift = math.floor(ticks + Fraction(1, 2)) * time_base
        return replace(self, read_shift=math.copysign(shift, self.read_shift))


def copy_ranges(
    sample: RemuxInput, parts: Sequence[TimeRange], muxer: Muxer, target: Path
) -> tuple[Window, ...]:
    width = math.ceil(2 * (parts[-1].end - sample.origin + SLACK)) + 2 * _MARGIN
    ranges = tuple(_shift_apart(sample.origin, parts, width))
    script = target.with_name("ranges.ffconcat")
    script.write_text("".join(_entry(sample.link.name, shifted, width) for shifted in ranges))
    covers = [stream for stream in sample.streams if _is_matroska_cover(stream, sample)]
    streams = [s for s in sample.streams if s not in covers and not _is_rebuilt(s, sample)]
    run_tool(
        *("ffmpeg", "-v", "error", "-nostdin", "-y", "-copyts"),
        *("-f", "concat", "-auto_convert", "0", *ffmpeg_input(Path(script.name)), *sample.input),
        *chain.from_iterable(_mapping(at, s, ranges, muxer) for at, s in enumerate(streams)),
        *_attached_again(covers, sample, first_index=len(streams)),
        *("-c", "copy", "-copyinkf", "-copy_unknown", "-map_metadata", "1", "-map_chapters", "1"),
        *("-fflags", "+bitexact", *muxer.options, f"file:{target.name}"),
        folder=sample.folder,
    )
    return tuple(
        Window(0 if part.at_head else part.start - sample.origin, part.end - sample.origin)
        for part in parts
    )


def _shift_apart(origin: float, parts: Sequence[TimeRange], width: int) -> Iterator[_ShiftedRange]:
    clip_end, delay = 0.0, math.inf
    for number, part in enumerate(parts):
        # A range that is decoded further ahead than the last must wait, or its DTS would go back.
        wait = part.start_delay - delay if part.start_delay > delay + _TOLERANCE else 0
        clip_shift = -origin if part.at_head else clip_end + wait - part.start
        read_shift = number * width - (origin if part.seek is None else part.seek)
        yield _ShiftedRange(part, read_shift, clip_shift, is_last=part is parts[-1])
        clip_end, delay = part.end + clip_shift, part.end_delay


def _entry(name: str, shifted: _ShiftedRange, width: int) -> str:
    inpoint = "" if shifted.part.seek is None else f"inpoint {shifted.part.seek}\n"
    return f"file {name}\n{inpoint}outpoint {shifted.part.end + SLACK:f}\nduration {width}\n"


def _is_rebuilt(stream: InputStream, sample: RemuxInput) -> bool:
    """Return whether this is a timecode or chapter track, which the MP4 muxer makes anew."""
    is_chapters = stream.codec == "bin_data" and sample.has_chapters
    return sample.container == MP4 and (is_chapters or stream.codec_tag == "tmcd")


def _is_matroska_cover(stream: InputStream, sample: RemuxInput) -> bool:
    return sample.container == MATROSKA and stream.attached and stream.kind == "video"


def _attached_again(
    covers: Sequence[InputStream], sample: RemuxInput, first_index: int
) -> Iterator[str]:
    """Yield options that attach each cover from a file. Copied, it would become a video track."""
    for at, cover in enumerate(covers, start=first_index):
        picture = f"file:cover-{at}"
        run_tool(
            *("ffmpeg", "-v", "error", "-nostdin", "-y", *sample.input, "-map", f"0:{cover.index}"),
            *("-c", "copy", "-frames", "1", "-f", "rawvideo", picture),
            folder=sample.folder,
        )
        yield from ("-attach", picture)
        for key, value in cover.tags.items():
            yield from (f"-metadata:s:{at}", f"{key}={value}")


def _mapping(
    at: int, stream: InputStream, ranges: Sequence[_ShiftedRange], muxer: Muxer
) -> Arguments:
    flags = (f"-disposition:{at}", "+".join(stream.dispositions) or "0")
    if stream.attached:
        return ("-map", f"1:{stream.index}", *flags)
    time_base = muxer.time_base(stream)
    filters = _filters(
        stream, [shifted.as_read_in(stream.time_base) for shifted in ranges], time_base
    )
    timing = (f"-time_base:{at}", str(time_base), f"-bsf:{at}", filters)
    return ("-map", f"0:{stream.index}", *flags, *timing)


def _filters(stream: InputStream, ranges: Sequence[_ShiftedRange], time_base: Fraction) -> str:
    # The filters see timestamps in the muxer's time base, which may have rounded them.
    tolerance = _TOLERANCE + (float(time_base) / 2 if stream.time_base % time_base else 0)
    kept = "+".join(_within(shifted, stream, tolerance) for shifted in ranges)
    moves = f"pts={_moved('PTS', ranges)}:dts={_moved('DTS', ranges)}"
    if stream.kind == "subtitle":
        left = _by_range("PTS", ranges, lambda shifted: shifted.part.end + shifted.read_shift)
        moves += f":duration=min(DURATION,max(round({left}/TB)-PTS,1))"
    return ",".join(f.replace(",", r"\,") for f in (f"noise=drop=not({kept})", f"setts={moves}"))


def _within(shifted: _ShiftedRange, stream: InputStream, tolerance: float) -> str:
    part = shifted.part
    time = "dts*tb" if part.by_dts and stream.kind == "video" else "if(eq(pts,nopts),dts,pts)*tb"
    start = part.start + shifted.read_shift - tolerance
    end = part.end + shifted.read_shift + (SLACK if part.at_tail else -tolerance)
    after_start = "1" if part.at_head else f"gte({time},{start:f})"
    # Sound must stop before a join, or it would overlap the next range's.
    reach = "+duration*tb" if stream.kind == "audio" and not shifted.is_last else ""
    return f"{after_start}*lt({time}{reach},{end:f})"


def _moved(stamp: str, ranges: Sequence[_ShiftedRange]) -> str:
    shift = _by_range(stamp, ranges, lambda shifted: shifted.clip_shift - shifted.read_shift)
    return f"if(eq({stamp},NOPTS),NOPTS,{stamp}+round({shift}/TB))"


def _by_range(
    stamp: str, ranges: Sequence[_ShiftedRange], seconds: Callable[[_ShiftedRange], float]
) -> str:
    """Return an ffmpeg expression that gives the seconds for the range that a timestamp is in."""
    steps = (
        f"+gte({stamp}*TB,{shifted.part.start + shifted.read_shift - _MARGIN:f})"
        f"*({seconds(shifted) - seconds(before):f})"
        for before, shifted in pairwise(ranges)
    )
    return f"({seconds(ranges[0]):f}{''.join(steps)})"
