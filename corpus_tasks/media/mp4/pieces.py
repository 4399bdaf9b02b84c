"""Choosing each track's samples for the windows, and laying them end to end."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frames import (
    REORDER_DEPTH,
    ROUNDING,
    first_exit,
    leading_frames,
    resume_time,
)
from corpus_tasks.media.mp4.samples import Sample
from corpus_tasks.media.mp4.tracks import Track
from corpus_tasks.model.windows import Window

# Of one track in one clip: an hour or two, and about 60 MB of memory.
_MOST_SAMPLES = 250_000
# A clip of a cut-off file still promises this many seconds that are not there.
_MISSING_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Piece:
    """In the film's time. It starts at minus infinity if it has the very first samples."""

    start: float
    end: float


@dataclass(slots=True)
class Reel:
    """What a clip keeps of one track. Only the samples' durations place them in the clip."""

    track: Track
    wait: float
    skip: int
    samples: list[Sample] = field(default_factory=list)
    after_joins: set[int] = field(default_factory=set)  # sample numbers


def find_pieces(lead: Track, windows: Sequence[Window], file_length: int) -> list[Piece]:
    """`windows` are in the film's time."""
    count = lead.table.count
    present = bisect_left(range(count), file_length, key=lambda at: lead.sample(at).offset)
    if not present:
        raise CannotCut("none of its frames is there")
    last = lead.shown(lead.sample(present - 1))
    pieces: list[Piece] = []
    for start, end in windows:
        if present < count and end >= lead.shown(lead.sample(max(present - REORDER_DEPTH, 0))):
            end = last + _MISSING_SECONDS
        first = _entry(lead, min(start, last) if present < count else start)
        begins = lead.shown(lead.sample(first)) if first else -math.inf
        ends = _run(lead, first, end)[1]
        while pieces and begins <= pieces[-1].end + ROUNDING:
            earlier = pieces.pop()
            begins, ends = min(begins, earlier.start), max(ends, earlier.end)
        pieces.append(Piece(begins, ends))
    return pieces


def wind(track: Track, pieces: Sequence[Piece]) -> Reel:
    reel = Reel(track, track.wait, track.skip)
    clip_time = 0.0  # where the next piece starts
    for piece in pieces:
        shift = 0 if math.isinf(piece.start) else clip_time - piece.start
        if run := _samples_for(track, piece):
            _append(reel, run, piece, shift)
        clip_time = piece.end + shift
    if track.table.count and not reel.samples:
        # With no sample at all, the track's codec may not be recognised.
        sample = track.sample(0)
        duration = min(sample.duration, math.ceil(clip_time * track.timescale))
        return Reel(track, 0, max(sample.delay, 0), [sample._replace(duration=duration)])
    return reel


def _append(reel: Reel, run: list[Sample], piece: Piece, shift: float) -> None:
    track, first = reel.track, run[0]
    due = max(track.shown(first), piece.start) + shift
    if not reel.samples:
        if not math.isinf(piece.start):
            reel.wait, reel.skip = max(due, 0), max(first.delay, 0)
    else:
        # Sound is never stretched by less than a frame: it stays gapless, and a little out of step.
        elapsed = sum(sample.duration for sample in reel.samples)
        gap = round((due - reel.wait) * track.timescale) + reel.skip - first.delay - elapsed
        previous = reel.samples[-1]
        if gap > (previous.duration if track.handler == b"soun" else 0):
            reel.samples[-1] = previous._replace(duration=previous.duration + gap)
        reel.after_joins.add(first.number)
    reel.samples += run
    _refuse_if_too_many(len(reel.samples))


def _samples_for(track: Track, piece: Piece) -> list[Sample]:
    if not track.table.count:
        return []
    run, ends = _run(track, _entry(track, piece.start), piece.end)
    if ends <= piece.start or track.shown(run[0]) >= piece.end:
        return []
    return [_clipped(track, sample, piece) for sample in run] if track.is_sparse else run


def _clipped(track: Track, sample: Sample, piece: Piece) -> Sample:
    start = track.shown(sample)
    seconds = min(start + sample.duration / track.timescale, piece.end) - max(start, piece.start)
    return sample._replace(duration=max(round(seconds * track.timescale), min(sample.duration, 1)))


def _entry(track: Track, start: float) -> int:
    """The last keyframe that is shown by `start`, or else the first sample."""
    at = track.table.key_before(track.decoded_by(start + ROUNDING) + REORDER_DEPTH)
    at = min(at, track.table.key_before(track.table.count))
    while at and track.shown(track.sample(at)) > start + ROUNDING:
        at = track.table.key_before(at)
    return at


def _run(track: Track, first: int, end: float) -> tuple[list[Sample], float]:
    """The samples from `first` that reach `end`, and when they really end."""
    stop = min(max(track.decoded_by(end), first) + 3 * REORDER_DEPTH, track.table.count)
    _refuse_if_too_many(stop - first)
    samples = list(track.table.samples(first, stop))
    shown = [track.shown(sample) for sample in samples]
    leading = leading_frames(shown, 0) if first else range(1, 1)
    if count := first_exit(shown, 0, end - ROUNDING):
        samples, ends = samples[:count], resume_time(shown, count)
    else:
        ends = max(shown) + samples[-1].duration / track.timescale
    # The keyframe takes the turn of the last frame that is left out, and is shown when it was.
    turn = samples[leading.stop - 1]
    delay = samples[0].dts + samples[0].delay - turn.dts
    key = samples[0]._replace(dts=turn.dts, duration=turn.duration, delay=delay)
    return [key, *samples[leading.stop :]], ends


def _refuse_if_too_many(count: int) -> None:
    if count > _MOST_SAMPLES:
        raise CannotCut(f"the windows hold more than {_MOST_SAMPLES} samples of one track")
