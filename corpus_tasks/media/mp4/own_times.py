"""This module chooses samples for a clip in which each keeps the time that it has in the source.

The sample tables hold durations and no times, so the last sample before a gap lasts through it.
"""

from collections.abc import Sequence
from itertools import pairwise

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import moment_at
from corpus_tasks.media.mp4.sample_choice import (
    ClipTrack,
    MovieRange,
    choose_ranges,
    refuse_if_too_many,
    samples_for,
)
from corpus_tasks.media.mp4.sample_tables import Mp4Track
from corpus_tasks.model.windows import Window, merged

# Many readers take a duration as a signed 32-bit number. The rest is room for a GOP.
_LONGEST_GAP_TICKS = 3 << 29
_WRAP_TICKS = 1 << 32


def ranges_at_own_times(
    lead: Mp4Track, tracks: Sequence[Mp4Track], windows: Sequence[Window], file_length: int
) -> list[MovieRange]:
    """Return the ranges for `windows`, and those that their timestamps depend on.

    A reader that holds a timestamp in 32 bits takes a late frame for an early one. So where the
    clock has passed that size, the frames that it would be mistaken for are kept too.
    """
    wrap = _WRAP_TICKS / lead.timescale
    wrapped = [
        Window(max(part.start - laps * wrap, 0), part.end - laps * wrap)
        for part in choose_ranges(lead, windows, file_length)
        if (laps := part.end // wrap) > 0
    ]
    wanted = _with_short_gaps(lead, tracks, merged([*windows, *wrapped]))
    return choose_ranges(lead, wanted, file_length)


def _with_short_gaps(
    lead: Mp4Track, tracks: Sequence[Mp4Track], windows: Sequence[Window]
) -> list[Window]:
    """Return `windows`, with moments between them where one sample could not span the gap."""
    step = _LONGEST_GAP_TICKS / max(track.timescale for track in tracks)
    last = lead.shown(lead.sample(lead.table.count - 1))
    bridged = list(windows[:1])
    for window in windows[1:]:
        while (time := bridged[-1].end + step) < min(window.start, last):
            bridged.append(moment_at(time))
            refuse_if_too_many(len(bridged))
        bridged.append(window)
    return bridged


def choose_at_own_times(track: Mp4Track, parts: Sequence[MovieRange]) -> ClipTrack:
    """Return the track's samples for `parts`, and its first one, from which its times count."""
    kept = ClipTrack(track, track.wait, track.skip)
    by_number = {sample.number: sample for sample in track.table.samples(0, 1)}
    for part in parts:
        run = samples_for(track, part)
        if run and run[0].number and run[0].number not in by_number:
            kept.after_joins.add(run[0].number)
        by_number |= {sample.number: sample for sample in run}
        refuse_if_too_many(len(by_number))
    samples = sorted(by_number.values())
    if track.is_pcm and samples and samples[-1].number >= len(samples):
        raise CannotCut("uncompressed sound cannot have a gap, so it cannot keep its times")
    kept.samples = [a._replace(duration=b.dts - a.dts) for a, b in pairwise(samples)] + samples[-1:]
    return kept
