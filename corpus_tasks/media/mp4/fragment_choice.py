"""This module chooses the fragments for the windows, and moves them together in time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.frame_choice import ROUNDING
from corpus_tasks.media.mp4.fragments import FilePart, FragmentedFile
from corpus_tasks.model.windows import Window, merged

# If a cut must go back past more keyframes than this, then a remux makes a far smaller clip.
_MOST_KEYFRAMES_PASSED = 8
# The fragments of two tracks that belong together start and end up to this far apart.
_RAGGED_EDGE_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Move:
    """How one track's run in a kept fragment differs in the clip."""

    shift: int  # how many ticks earlier it is
    follows_join: bool


Moves = Mapping[FilePart, Mapping[int, Move]]  # by track ID


def choose_parts(source: FragmentedFile, windows: Sequence[Window]) -> list[FilePart]:
    """Return the init segments and fragments to keep for `windows`, in the file's order."""
    first = source.parts[0]
    kept = {first, *_in_windows(source, windows)}
    _add_references(source, kept)
    # The lead track may have grown back to a keyframe, and the others keep up with it.
    for start, end in held_windows(source, kept - {first}):
        margin = min(_RAGGED_EDGE_SECONDS, (end - start) / 2)
        kept |= set(_in_windows(source, [Window(start + margin, end - margin)]))
    fragments = [part for part in source.parts if part.runs]
    earliest = next(part for part in fragments if part in kept)
    if any(part.is_init for part in source.parts[1 : source.parts.index(earliest)]):
        # Readers go by the first init segment, and learn from its frames what the tracks are.
        kept.add(fragments[0])
    kept |= {parts[0] for parts in source.holding.values() if kept.isdisjoint(parts)}
    _add_references(source, kept)
    last = next(part for part in reversed(fragments) if part in kept)
    for earlier, part in pairwise(source.parts):
        is_between = part.span.start < last.span.start or last is fragments[-1]
        # A fragment with no readable time is damage, and stays with the part before it.
        if is_between if part.is_init else (not part.runs and earlier in kept):
            kept.add(part)
    return [part for part in source.parts if part in kept]


def held_windows(source: FragmentedFile, parts: Iterable[FilePart]) -> tuple[Window, ...]:
    """Return the time that `parts` hold of the lead track, and of the others where it has none."""
    kept, lead = set(parts), source.runs(source.lead)
    spans = []
    for track, holding in source.holding.items():
        for at, (part, later) in enumerate(pairwise([*holding, None])):
            if part not in kept:
                continue
            run = holding[at].runs[track]
            if track == source.lead:
                end = later.runs[track].start if later and later in kept else run.end
                spans.append((run.start if at else source.origin, end))
            elif source.is_continuous(track) and run.start >= lead[-1].end - ROUNDING:
                spans.append((run.start, run.end))
    return merged(Window(*(max(time - source.origin, 0) for time in span)) for span in spans)


def close_gaps(source: FragmentedFile, parts: Sequence[FilePart], *, keep_times: bool) -> Moves:
    """Return the moves after which `parts` start with the source and follow one another.

    The tracks of a fragment move by the same time, so they stay in step. A clock that is set back
    starts in the clip where it starts in the source.
    """
    kept = set(parts)
    moves: dict[FilePart, dict[int, Move]] = {}
    shifts: dict[int, int] = {}
    due: dict[int, int] = {}  # the clip's time at which each track goes on
    shown: dict[int, int] = {}  # A fragment may end on a frame that is shown after that.
    skipped: set[int] = set()
    for part in source.parts:
        due |= {track: run.dts for track, run in part.runs.items() if run.restarts}
        shown |= {track: run.dts + run.delay for track, run in part.runs.items() if run.restarts}
        shifts |= {track: 0 for track, run in part.runs.items() if run.restarts}
        if part not in kept:
            skipped |= part.runs.keys()
            continue
        gaps = {
            track: max(run.dts - max(due[track], shown[track] - run.delay), 0)
            for track, run in part.runs.items()
            if track in skipped
        }
        if not keep_times:
            shifts |= _in_step(source, part, gaps)
        elif any(part.runs[track].stated_dts is None for track in gaps):
            raise CannotCut("the file's fragments state no times, so they cannot keep them")
        moves[part] = {track: Move(shifts[track], track in gaps) for track in part.runs}
        for track, run in part.runs.items():
            due[track] = run.dts + run.ticks - shifts[track]
            shown[track] = max(shown[track], run.dts + run.shown_ticks - shifts[track])
        skipped -= part.runs.keys()
    return moves


def _in_step(source: FragmentedFile, part: FilePart, gaps: Mapping[int, int]) -> dict[int, int]:
    """Return the largest shifts that are the same time for each track, and make none overlap."""
    scales = {track: source.tracks[track].timescale for track in gaps}
    stated = [track for track in gaps if part.runs[track].stated_dts is not None]
    pacing = [track for track in stated if source.is_continuous(track)]
    if not pacing:
        return dict(gaps)
    least = min(pacing, key=lambda track: gaps[track] / scales[track])
    return dict(gaps) | {n: min(gaps[least] * scales[n] // scales[least], gaps[n]) for n in stated}


def _in_windows(source: FragmentedFile, windows: Sequence[Window]) -> Iterator[FilePart]:
    """Yield the lead track's fragments, and those of other tracks that are stored without it."""

    def during(track: int, start: float, end: float) -> list[FilePart]:
        parts = source.holding[track]
        first = max(bisect_right(parts, start + ROUNDING, key=lambda p: p.runs[track].start) - 1, 0)
        stop = bisect_left(parts, end - ROUNDING, key=lambda p: p.runs[track].start)
        return parts[first : max(stop, first + 1)]

    for window in windows:
        start, end = (seconds + source.origin for seconds in window)
        yield from during(source.lead, start, end)
        for track in source.holding:
            others = during(track, start, end)
            yield from (part for part in others if source.lead not in part.runs)


def _add_references(source: FragmentedFile, kept: set[FilePart]) -> None:
    """Add earlier fragments until each run of video that follows a gap starts on a keyframe."""
    passed: dict[int, int] = {}  # by each track that needs its run before
    for part in reversed(source.parts):
        is_added = part not in kept and not passed.keys().isdisjoint(part.runs)
        if not (is_added or part in kept):
            continue
        kept.add(part)
        for track, run in part.runs.items():
            count = passed.pop(track, 0) + run.has_key if is_added else 0
            if run.starts_on_key or not source.tracks[track].is_video:
                passed.pop(track, None)
            elif count > _MOST_KEYFRAMES_PASSED:
                raise CannotCut("the file's fragments do not start on keyframes")
            else:
                passed[track] = count
