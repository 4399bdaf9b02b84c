"""This module takes coarse measures of picture and sound from what was decoded of one track."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from operator import sub
from statistics import fmean

from corpus_tasks.media.fingerprint.decoding import CELLS, SIDE, SOUND_RATE, Chunk, Frame
from corpus_tasks.media.fingerprint.header import Facts
from corpus_tasks.model import series
from corpus_tasks.model.outputs import GRID
from corpus_tasks.model.series import BIN_SECONDS, Series, Values

_Timed = Sequence[tuple[float, float]]
_Steps = Callable[[Sequence[float]], float]

_WINDOW_BINS = 300  # all of a clip
_END_BINS = 20
_OVERVIEW_BINS = 24
# The last moments are left out of the window at the end, since encoders pad them.
_PADDING_SECONDS = 0.2
_GREY = 128
_FROM_GREY = bytes(abs(level - _GREY) for level in range(256))
# This many levels are added to both sides of the ratio, so that the noise of a flat picture is not
# taken for combing.
_COMB_FLOOR = 1
_COMBED_RUN = 8


def picture_facts(excerpts: Sequence[Sequence[Frame]]) -> Facts:
    """Return the measures of a video track, from the frames of each excerpt."""
    pictures = b"".join(frame.picture for frames in excerpts for frame in frames)
    if not pictures:
        return {"decodes": False}
    size, count = 3 * CELLS, len(pictures) // (3 * CELLS)
    mean = [sum(pictures[cell::size]) / count for cell in range(size)]
    colours = pictures.translate(_FROM_GREY)
    saturation = fmean(sum(colours[cell::size]) / count for cell in range(CELLS, size))
    brightness = [[(f.time, sum(f.picture[:CELLS]) / CELLS) for f in frames] for frames in excerpts]
    motion = [[(b.time, _motion(a, b)) for a, b in pairwise(frames)] for frames in excerpts]
    combing = [[(frame.time, _combing(frame)) for frame in frames] for frames in excerpts]
    orders = Counter(frame.field_order for frames in excerpts for frame in frames)
    return {
        "brightness": _series(brightness, lambda levels: series.level_steps(fmean(levels))),
        "motion": _series(motion, lambda levels: series.motion_steps(fmean(levels))),
        "combing": _series(combing, _most_combed),
        "decoded_frames": count,
        "combed_frames": abs(orders["tff"] - orders["bff"]),  # Chance gives as many of each.
        "layout": series.as_text(map(series.level_steps, _on_grid(mean))),
        "saturation": round(saturation, 1),
        "detail": round(fmean(sum(f.combing[CELLS:]) for f in chain(*excerpts)) / CELLS, 2),
    }


def sound_facts(excerpts: Sequence[Sequence[Chunk]]) -> Facts:
    """Return the measures of an audio track, from the chunks of each excerpt."""
    excerpts = [[c for c in chunks if c.time > -BIN_SECONDS and c.powers] for chunks in excerpts]
    powers, crossings = defaultdict(list), defaultdict[int, float](float)
    for chunk in (chunk for chunks in excerpts for chunk in chunks):
        for channel, (power, rate) in enumerate(
            zip(chunk.powers, chunk.crossing_rates, strict=False)
        ):
            powers[channel].append(power)
            crossings[channel] += power * rate  # so that the hiss of a pause does not count
    if not powers:
        return {"decodes": False}
    hertz = (crossings[at] / (sum(found) or 1) * SOUND_RATE / 2 for at, found in powers.items())
    loudness = [[(chunk.time, fmean(chunk.powers)) for chunk in chunks] for chunks in excerpts]
    return {
        "loudness": _series(loudness, _loudness),
        "channel_loudness": series.as_text(map(_loudness, powers.values())),
        "pitch": series.as_text(map(series.pitch_steps, hertz)),
    }


def _loudness(powers: Sequence[float]) -> float:
    return series.loudness_steps(fmean(powers))


def _motion(earlier: Frame, later: Frame) -> float:
    """Return the largest change of any cell, so that one small moving thing counts in full."""
    changes: list[int] = list(map(sub, earlier.picture[:CELLS], later.picture[:CELLS]))
    return max(max(changes), -min(changes))


def _combing(frame: Frame) -> float:
    """Return how combed a frame is. In a progressive one, adjacent lines are the most alike."""
    near, far = sum(frame.combing[:CELLS]), sum(frame.combing[CELLS:])
    floor = _COMB_FLOOR * CELLS
    return series.combing_steps((near + floor) / (far + floor))


def _most_combed(steps: Sequence[float]) -> float:
    """Return the highest mean of a few frames in a row, so that a wide bin hides no short run."""
    starts = range(0, max(len(steps) - _COMBED_RUN, 0) + 1, _COMBED_RUN // 2)
    return max(fmean(steps[at : at + _COMBED_RUN]) for at in starts)


def _on_grid(cells: Sequence[float]) -> list[float]:
    """Return the three planes of a tiny picture, shrunk further to the layout's grid."""
    merged, ratio = defaultdict(list), SIDE // GRID
    for at, level in enumerate(cells):
        row, column = divmod(at, SIDE)
        merged[row // ratio, column // ratio].append(level)
    return [fmean(levels) for levels in merged.values()]


def _series(excerpts: Sequence[_Timed], steps: _Steps) -> str:
    """Return a series with a window for each excerpt. A long one also gets an overview and end."""
    windows = [_binned(timed, 0, BIN_SECONDS, _WINDOW_BINS, steps) for timed in excerpts]
    overview: Values = ()
    times = [time for time, _ in excerpts[0]]
    if times and (end := max(times)) > _WINDOW_BINS * BIN_SECONDS:
        last = end - _PADDING_SECONDS - _END_BINS * BIN_SECONDS
        windows.append(_binned(excerpts[0], last, BIN_SECONDS, _END_BINS, steps))
        overview = _binned(excerpts[0], 0, end / _OVERVIEW_BINS, _OVERVIEW_BINS, steps)
    return str(Series(tuple(windows), overview))


def _binned(timed: _Timed, start: float, width: float, count: int, steps: _Steps) -> Values:
    bins = defaultdict(list)
    for time, value in timed:
        # Frames often fall exactly on the edge of a bin, and are rounded to either side of it.
        bins[(time - start + 0.003) // width].append(value)
    return series.rounded(steps(bins[at]) if at in bins else None for at in range(count))
