"""Turning windows into pieces that decode by themselves, from the packets around each window.

A piece starts at a keyframe, and ends where every frame before the cut is shown before every frame
after it. So a range of timestamps picks exactly its packets, and leaves out the frames of an open
GOP that lean on what came before the keyframe.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frames import (
    REORDER_DEPTH,
    ROUNDING,
    first_exit,
    last_entry,
    resume_time,
)
from corpus_tasks.media.ladder.calls import call
from corpus_tasks.media.ladder.survey import AVI, Survey
from corpus_tasks.model.windows import Window

# Tracks are interleaved loosely, so this many seconds more are read on each side of a piece.
SLACK = 2.0
# How far past a window to look for a place to end. Frames are seldom reordered further.
_LOOK_AHEAD = 3.0
# Pieces this close are made one, as a join would save next to nothing.
_TOUCHING = 0.2
# Xvid and DivX may pack two frames into one packet, and later send a placeholder of at most this
# many bytes. ffmpeg flags a keyframe's placeholder as a keyframe too, though it holds no picture.
_PLACEHOLDER_BYTES = 19


class _Packet(NamedTuple):
    pts: float | None
    dts: float | None
    duration: float
    is_key: bool


@dataclass(frozen=True, slots=True)
class Piece:
    """In the sample's own timestamps."""

    start: float
    end: float
    by_dts: bool  # as in AVI, where packets do not say when they are shown
    start_delay: float  # how long before it is shown the first frame is decoded; NaN if unknown
    end_delay: float  # the same for the frame that would come next
    at_head: bool
    at_tail: bool
    next_key: float  # the first keyframe at or after the end; the end if none is near
    seek: int | None = None  # where to start reading it; None for the first byte


def find_pieces(survey: Survey, windows: Sequence[Window]) -> tuple[Piece, ...]:
    found: list[tuple[Window, Piece]] = []
    for window in windows:
        piece = _piece(survey, window)
        while found and piece.start <= found[-1][1].end + _TOUCHING:
            window = Window(found.pop()[0].start, window.end)
            piece = _piece(survey, window)
        found.append((window, piece))
    return tuple(piece for _, piece in found)


def _piece(survey: Survey, window: Window) -> Piece:
    start, end = survey.origin + window.start, survey.origin + window.end
    piece = _search_backwards(survey, start, end)
    seek = round(piece.start - SLACK) if piece.start - survey.origin > 2 * SLACK else None
    if survey.container == AVI and not piece.at_head:
        # ffmpeg counts an AVI's frames on from a seek, and miscounts where some are empty. So
        # the piece's times must come from the same seek as its packets will.
        packets = _read_packets(survey, seek, end)
        piece = _piece_among(packets, start, end, from_head=seek is None) or piece
    return replace(piece, seek=seek)


def _search_backwards(survey: Survey, start: float, end: float) -> Piece:
    """Looks ever further back, because in some containers a seek lands on any frame."""
    look_back = 0.0
    while survey.origin + look_back < start:
        packets = _settled(_read_packets(survey, start - look_back, end))
        if piece := _piece_among(packets, start, end, from_head=False):
            return piece
        look_back = look_back * 4 + 4
    if piece := _piece_among(_read_packets(survey, None, end), start, end, from_head=True):
        return piece
    raise CannotCut(f"its {survey.lead.kind} track has no packets with timestamps")


def _settled(packets: list[_Packet]) -> list[_Packet]:
    """After a seek into the middle of a frame, the next few are given each other's timestamps."""
    return packets if packets and packets[0].is_key else packets[REORDER_DEPTH:]


def _piece_among(
    packets: Sequence[_Packet], start: float, end: float, *, from_head: bool
) -> Piece | None:
    by_dts = any(packet.pts is None for packet in packets)
    timed = [(time, p) for p in packets if (time := p.dts if by_dts else p.pts) is not None]
    shown, frames = [time for time, _ in timed], [packet for _, packet in timed]
    entry = last_entry(shown, start + ROUNDING, lambda at: frames[at].is_key)
    if not timed or (entry is None and not from_head):
        return None
    first = entry or 0
    stop = first_exit(shown, first, end - ROUNDING)
    ends = resume_time(shown, stop) if stop else max(time + p.duration for time, p in timed)
    later_keys = (time for time, packet in timed[stop or len(timed) :] if packet.is_key)
    return Piece(
        start=shown[first],
        end=ends,
        by_dts=by_dts,
        start_delay=_delay(frames[first], shown[first]),
        end_delay=_delay(frames[stop], ends) if stop else math.nan,
        at_head=from_head and first == 0,
        at_tail=stop is None,
        next_key=next(later_keys, ends),
    )


def _delay(packet: _Packet, shown: float) -> float:
    return math.nan if packet.dts is None else shown - packet.dts


def _read_packets(survey: Survey, start: float | None, end: float) -> list[_Packet]:
    interval = f"{'' if start is None else format(start, 'f')}%{end + _LOOK_AHEAD:f}"
    entries = "packet=pts_time,dts_time,duration_time,size,flags"
    try:
        listing = call(
            *("ffprobe", "-v", "error", "-of", "csv", "-select_streams", str(survey.lead.index)),
            *("-show_entries", entries, "-read_intervals", interval, *survey.input),
            folder=survey.folder,
        )
    except CannotCut:
        if start is None:
            raise
        return []  # A seek past the end fails in some containers.
    rows = (line.split(",") for line in listing.splitlines() if line.startswith("packet,"))
    least = _PLACEHOLDER_BYTES + 1 if survey.lead.codec == "mpeg4" else 0
    return [
        _Packet(_time(pts), _time(dts), _time(duration) or 0, "K" in flags and int(size) >= least)
        for _, pts, dts, duration, size, flags, *_ in rows
    ]


def _time(text: str) -> float | None:
    return None if text == "N/A" else float(text)
