"""Cutting any number of pieces in one stream copy.

The concat demuxer opens the sample once for each piece and seeks to it, so the cost follows the
clip. It is not exact: it also gives packets from before and after. So each piece is read into a
lane of time far from the others, and two bitstream filters do the cutting: `noise` drops what is
outside the pieces, and `setts` moves the rest together.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from corpus_tasks.media.ladder.calls import call
from corpus_tasks.media.ladder.muxers import Muxer, Options
from corpus_tasks.media.ladder.pieces import SLACK, Piece
from corpus_tasks.media.ladder.survey import MATROSKA, MP4, Stream, Survey
from corpus_tasks.media.tools import ffmpeg_input
from corpus_tasks.model.windows import Window

# Less than any frame lasts, and more than timestamps are rounded by.
_HAIR = 0.0002
# Lanes are at least twice this many seconds apart.
_MARGIN = 30


@dataclass(frozen=True, slots=True)
class _Lane:
    piece: Piece
    read_shift: float  # what the concat demuxer adds to the sample's timestamps
    clip_shift: float  # what the clip adds to them
    is_last: bool

    def as_read_in(self, time_base: Fraction) -> "_Lane":
        """The lane as one stream has it, since concat rounds its shift to the stream's time base.

        That may be a whole frame, as in AVI. ffmpeg rounds a half away from zero.
        """
        ticks = abs(Fraction(f"{self.read_shift:f}")) / time_base
        shift = math.floor(ticks + Fraction(1, 2)) * time_base
        return replace(self, read_shift=math.copysign(shift, self.read_shift))


def copy_pieces(
    survey: Survey, pieces: Sequence[Piece], muxer: Muxer, target: Path
) -> tuple[Window, ...]:
    width = math.ceil(2 * (pieces[-1].end - survey.origin + SLACK)) + 2 * _MARGIN
    lanes = tuple(_lanes(survey.origin, pieces, width))
    script = target.with_name("pieces.ffconcat")
    script.write_text("".join(_entry(survey.link.name, lane, width) for lane in lanes))
    covers = [stream for stream in survey.streams if _is_matroska_cover(stream, survey)]
    streams = [s for s in survey.streams if s not in covers and not _is_rebuilt(s, survey)]
    call(
        *("ffmpeg", "-v", "error", "-nostdin", "-y", "-copyts"),
        *("-f", "concat", "-auto_convert", "0", *ffmpeg_input(Path(script.name)), *survey.input),
        *(word for at, stream in enumerate(streams) for word in _mapping(at, stream, lanes, muxer)),
        *_attached_again(covers, survey, first_index=len(streams)),
        *("-c", "copy", "-copyinkf", "-copy_unknown", "-map_metadata", "1", "-map_chapters", "1"),
        *("-fflags", "+bitexact", *muxer.options, f"file:{target.name}"),
        folder=survey.folder,
    )
    return tuple(
        Window(0 if piece.at_head else piece.start - survey.origin, piece.end - survey.origin)
        for piece in pieces
    )


def _lanes(origin: float, pieces: Sequence[Piece], width: int) -> Iterator[_Lane]:
    clip_end, delay = 0.0, math.inf
    for number, piece in enumerate(pieces):
        # A piece that is decoded further ahead than the last must wait, or its DTS would go back.
        wait = piece.start_delay - delay if piece.start_delay > delay + _HAIR else 0
        clip_shift = -origin if piece.at_head else clip_end + wait - piece.start
        read_shift = number * width - (origin if piece.seek is None else piece.seek)
        yield _Lane(piece, read_shift, clip_shift, is_last=piece is pieces[-1])
        clip_end, delay = piece.end + clip_shift, piece.end_delay


def _entry(name: str, lane: _Lane, width: int) -> str:
    inpoint = "" if lane.piece.seek is None else f"inpoint {lane.piece.seek}\n"
    return f"file {name}\n{inpoint}outpoint {lane.piece.end + SLACK:f}\nduration {width}\n"


def _is_rebuilt(stream: Stream, survey: Survey) -> bool:
    """The MP4 muxer makes its own timecode and chapter tracks, from tags and chapters."""
    is_chapters = stream.codec == "bin_data" and survey.has_chapters
    return survey.container == MP4 and (is_chapters or stream.codec_tag == "tmcd")


def _is_matroska_cover(stream: Stream, survey: Survey) -> bool:
    return survey.container == MATROSKA and stream.attached and stream.kind == "video"


def _attached_again(covers: Sequence[Stream], survey: Survey, first_index: int) -> Iterator[str]:
    """Copied as a stream, a cover would become a video track. So it goes by way of a file."""
    for at, cover in enumerate(covers, start=first_index):
        picture = f"file:cover-{at}"
        call(
            *("ffmpeg", "-v", "error", "-nostdin", "-y", *survey.input, "-map", f"0:{cover.index}"),
            *("-c", "copy", "-frames", "1", "-f", "rawvideo", picture),
            folder=survey.folder,
        )
        yield from ("-attach", picture)
        for key, value in cover.tags.items():
            yield from (f"-metadata:s:{at}", f"{key}={value}")


def _mapping(at: int, stream: Stream, lanes: Sequence[_Lane], muxer: Muxer) -> Options:
    flags = (f"-disposition:{at}", "+".join(stream.dispositions) or "0")
    if stream.attached:
        return ("-map", f"1:{stream.index}", *flags)
    time_base = muxer.time_base(stream)
    filters = _filters(stream, [lane.as_read_in(stream.time_base) for lane in lanes], time_base)
    timing = (f"-time_base:{at}", str(time_base), f"-bsf:{at}", filters)
    return ("-map", f"0:{stream.index}", *flags, *timing)


def _filters(stream: Stream, lanes: Sequence[_Lane], time_base: Fraction) -> str:
    # The filters see timestamps in the muxer's time base, which may have rounded them.
    tolerance = _HAIR + (float(time_base) / 2 if stream.time_base % time_base else 0)
    kept = "+".join(_within(lane, stream, tolerance) for lane in lanes)
    moves = f"pts={_moved('PTS', lanes)}:dts={_moved('DTS', lanes)}"
    if stream.kind == "subtitle":
        left = _by_lane("PTS", lanes, lambda lane: lane.piece.end + lane.read_shift)
        moves += f":duration=min(DURATION,max(round({left}/TB)-PTS,1))"
    return ",".join(f.replace(",", r"\,") for f in (f"noise=drop=not({kept})", f"setts={moves}"))


def _within(lane: _Lane, stream: Stream, tolerance: float) -> str:
    piece = lane.piece
    time = "dts*tb" if piece.by_dts and stream.kind == "video" else "if(eq(pts,nopts),dts,pts)*tb"
    start = piece.start + lane.read_shift - tolerance
    end = piece.end + lane.read_shift + (SLACK if piece.at_tail else -tolerance)
    after_start = "1" if piece.at_head else f"gte({time},{start:f})"
    # Sound must stop before a join, or it would overlap the next piece's.
    reach = "+duration*tb" if stream.kind == "audio" and not lane.is_last else ""
    return f"{after_start}*lt({time}{reach},{end:f})"


def _moved(stamp: str, lanes: Sequence[_Lane]) -> str:
    shift = _by_lane(stamp, lanes, lambda lane: lane.clip_shift - lane.read_shift)
    return f"if(eq({stamp},NOPTS),NOPTS,{stamp}+round({shift}/TB))"


def _by_lane(stamp: str, lanes: Sequence[_Lane], seconds: Callable[[_Lane], float]) -> str:
    """An expression that gives the seconds for the lane that a timestamp is in."""
    steps = (
        f"+gte({stamp}*TB,{lane.piece.start + lane.read_shift - _MARGIN:f})"
        f"*({seconds(lane) - seconds(before):f})"
        for before, lane in pairwise(lanes)
    )
    return f"({seconds(lanes[0]):f}{''.join(steps)})"
