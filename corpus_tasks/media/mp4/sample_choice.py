"""This module chooses each track's samples for the windows, and lays them end to end."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import (
    REORDER_DEPTH,
    ROUNDING,
    append_or_merge,
    find_end,
    last_keyframe,
    leading_frames,
)
from corpus_tasks.media.mp4.sample_tables import Mp4Sample, Mp4Track
from corpus_tasks.model.windows import Window

# One track of a clip may have this many: an hour or two, and about 60 MB of memory.
_MOST_SAMPLES = 250_000
# A clip of a cut-off file still promises this many seconds that are not there.
_MISSING_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class MovieRange:
    """A range is in the movie's time. It starts at minus infinity if it has the first samples."""

    start: float
    end: float


@dataclass(slots=True)
class ClipTrack:
    """A clip track holds the kept samples of one track. Their durations alone place them."""

    track: Mp4Track
    wait: float
    skip: int
    samples: list[Mp4Sample] = field(default_factory=list)
    after_joins: set[int] = field(default_factory=set)  # sample numbers


def choose_ranges(lead: Mp4Track, windows: Sequence[Window], file_length: int) -> list[MovieRange]:
    """Return the ranges to keep for `windows`, which are in the movie's time."""
    count = lead.table.count
    present = bisect_left(range(count), file_length, key=lambda at: lead.sample(at).offset)
    if not present:
        raise CannotCut("all of the file's frames are missing")
    last = lead.shown(lead.sample(present - 1))
    parts: list[MovieRange] = []
    for start, end in windows:
        if present < count and end >= lead.shown(lead.sample(max(present - REORDER_DEPTH, 0))):
            end = last + _MISSING_SECONDS
        first = _entry(lead, min(start, last) if present < count else start)
        begins = lead.shown(lead.sample(first)) if first else -math.inf
        append_or_merge(
            parts,
            MovieRange(begins, _run(lead, first, end)[1]),
            lambda earlier, later: later.start <= earlier.end + ROUNDING,
            lambda a, b: MovieRange(min(a.start, b.start), max(a.end, b.end)),
        )
    return parts


def shifts_of(parts: Sequence[MovieRange]) -> list[float]:
    """Return the seconds to add to each range's times, so that it follows the one before."""
    shifts: list[float] = []
    clip_time = 0.0
    for part in parts:
        shifts.append(0 if math.isinf(part.start) else clip_time - part.start)
        clip_time = part.end + shifts[-1]
    return shifts


def choose_samples(track: Mp4Track, parts: Sequence[MovieRange], *, is_chapters: bool) -> ClipTrack:
    """Return the track's samples for `parts`. A chapter that two of them share is kept once."""
    kept, shifts = ClipTrack(track, track.wait, track.skip), shifts_of(parts)
    elapsed = 0
    for part, shift in zip(parts, shifts, strict=True):
        if run := samples_for(track, part):
            elapsed += _append(kept, run, part, shift, elapsed) + sum(s.duration for s in run)
    if is_chapters:
        kept.samples = [_as_one(*same) for _, same in groupby(kept.samples, lambda s: s.number)]
    if track.table.count and not kept.samples:
        # With no sample at all, the track's codec may not be recognised.
        sample = track.sample(0)
        if not track.is_pcm:
            length = math.ceil((parts[-1].end + shifts[-1]) * track.timescale)
            sample = sample._replace(duration=min(sample.duration, length))
        return ClipTrack(track, 0, max(sample.delay, 0), [sample])
    return kept


def _append(
    kept: ClipTrack, run: list[Mp4Sample], part: MovieRange, shift: float, elapsed: int
) -> int:
    """Append `run` after `elapsed` ticks, and return by how many the sample before it grew."""
    track, first = kept.track, run[0]
    due = max(track.shown(first), part.start) + shift
    stretch = 0
    if not kept.samples:
        if not math.isinf(part.start):
            kept.wait, kept.skip = max(due, 0), max(first.delay, 0)
    else:
        # Sound is never stretched by less than a frame: it stays gapless, and a little out of step.
        gap = round((due - kept.wait) * track.timescale) + kept.skip - first.delay - elapsed
        previous = kept.samples[-1]
        if gap > (previous.duration if track.handler == b"soun" else 0) and not track.is_pcm:
            kept.samples[-1], stretch = previous._replace(duration=previous.duration + gap), gap
        kept.after_joins.add(first.number)
    kept.samples += run
    refuse_if_too_many(len(kept.samples))
    return stretch


def _as_one(first: Mp4Sample, *repeats: Mp4Sample) -> Mp4Sample:
    return first._replace(duration=first.duration + sum(sample.duration for sample in repeats))


def samples_for(track: Mp4Track, part: MovieRange) -> list[Mp4Sample]:
    if not track.table.count:
        return []
    run, ends = _run(track, _entry(track, part.start), part.end)
    if ends <= part.start or track.shown(run[0]) >= part.end:
        return []
    return [_clipped(track, sample, part) for sample in run] if track.is_sparse else run


def _clipped(track: Mp4Track, sample: Mp4Sample, part: MovieRange) -> Mp4Sample:
    start = track.shown(sample)
    seconds = min(start + sample.duration / track.timescale, part.end) - max(start, part.start)
    return sample._replace(duration=max(round(seconds * track.timescale), min(sample.duration, 1)))


def _entry(track: Mp4Track, start: float) -> int:
    """Return the last keyframe that is shown by `start`, or else the first sample."""
    near = track.table.key_before(track.count_decoded_by(start + ROUNDING) + REORDER_DEPTH)
    latest = min(near, track.table.key_before(track.table.count))
    return last_keyframe(track.keyframes_back_from(latest), start) or 0


def _run(track: Mp4Track, first: int, end: float) -> tuple[list[Mp4Sample], float]:
    """Return the samples from `first` that reach `end`, and the time at which they really end."""
    stop = min(max(track.count_decoded_by(end), first) + 3 * REORDER_DEPTH, track.table.count)
    refuse_if_too_many(stop - first)
    samples = list(track.table.samples(first, stop))
    shown = [track.shown(sample) for sample in samples]
    leading = leading_frames(shown, 0) if first else range(1, 1)
    if found := find_end(shown, 0, end):
        samples, ends = samples[: found.stop], found.seconds
    else:
        ends = max(shown) + samples[-1].duration / track.timescale
    # The keyframe takes the turn of the last frame that is left out, and is shown when it was.
    turn = samples[leading.stop - 1]
    delay = samples[0].dts + samples[0].delay - turn.dts
    key = samples[0]._replace(dts=turn.dts, duration=turn.duration, delay=delay)
    return [key, *samples[leading.stop :]], ends


def refuse_if_too_many(count: int) -> None:
    if count > _MOST_SAMPLES:
        raise CannotCut(f"the windows hold more than {_MOST_SAMPLES} samples of one track")
