"""Finds how the picture or the sound of one track differs between two fingerprints.

Every limit is in the steps of `series`. Each test leaves a dead band between what it calls the
old state and the new one, so that the noise of an encoder cannot cross it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from statistics import fmean, median

from corpus_tasks.model.outputs import GRID, OutputTrack
from corpus_tasks.model.series import (
    BIN_SECONDS,
    DECIBELS_PER_STEP,
    Series,
    both,
    falls_somewhere,
    from_text,
    known,
    paired_parts,
    shift,
)
from corpus_tasks.model.track_changes import FactChange, presence

_BLACK = 5  # Y is 16 in a black picture.
_STILL = 8  # No part of the picture changes by half a level.
_MOVING = 19  # Some part changes by two levels. One level may be rounding.
_SILENT = 12  # -72 dB
_AUDIBLE = 22  # -57 dB
_GREY = 1.5  # in levels of U and V

_BRIGHTNESS_TOLERANCE = 3
_COMBING_TOLERANCE = 2  # over a whole window
_LOCAL_COMBING_TOLERANCE = 6
_LEAST_COMBED_FRAMES = 3
# Hard compression smears combing until idet sees a seventh of it. A deinterlacer leaves far less.
_DEINTERLACED_RATIO = 8
_PROGRESSIVE, _ABOVE_GRAIN, _PLAINLY_COMBED = 28, 34, 44
_BLUR_RATIO = 3
_BELOW_GRAIN = 25  # Grain differs as much from line to line as combing does, and edges do not.
_VOLUME_TOLERANCE = 2.5
_LOUDNESS_TOLERANCE = 8  # of a single bin
_PITCH_TOLERANCE = 3

_Test = Callable[[int, int], bool]


def content_changes(old: OutputTrack, new: OutputTrack, *, aligned: bool) -> Iterator[FactChange]:
    """Yield the changes in what is seen or heard. Of several for one fact, the plainest is first.

    `aligned` says that both tracks are meant to hold the same seconds.
    """
    if old.decodes != new.decodes:
        template = "{track} now decodes" if new.decodes else "{track} no longer decodes"
        yield FactChange("decoding", template, {})
        return
    yield from presence("captions", "closed captions", old.captions, new.captions)
    picture = Series.parse(old.brightness), Series.parse(new.brightness)
    motion = Series.parse(old.motion), Series.parse(new.motion)
    sound = Series.parse(old.loudness), Series.parse(new.loudness)
    # A single picture out of many may be black by chance.
    if aligned or min(len(series.values()) for series in picture) > 1:
        yield from _throughout("picture", "black", *picture, _turns_black)
    yield from _throughout("motion", "frozen", *motion, _freezes)
    yield from _throughout("sound", "silent", *sound, _falls_silent)
    if aligned:
        yield from _shift("picture", *picture, noise=1)
        yield from _shift("motion", *motion, noise=4)
        yield from _shift("sound", *sound, noise=1)
        yield from _picture_changes(old, new, *picture)
        yield from _in_places("motion", "a frozen picture", *motion, _freezes)
        yield from presence(
            "combing", "combing", _is_more_combed(old, new), _is_more_combed(new, old)
        )
        yield from _sound_changes(old, new, *sound)


def _by(tolerance: float) -> _Test:
    return lambda high, low: high - low > tolerance


def _turns_black(high: int, low: int) -> bool:
    return low <= _BLACK and high - low > _BRIGHTNESS_TOLERANCE


def _freezes(high: int, low: int) -> bool:
    return low <= _STILL and high >= _MOVING


def _falls_silent(high: int, low: int) -> bool:
    return low <= _SILENT and high >= _AUDIBLE


def _grows_quiet(high: int, low: int) -> bool:
    return high >= _AUDIBLE + _LOUDNESS_TOLERANCE and high - low > _LOUDNESS_TOLERANCE


def _loses_combing(high: int, low: int) -> bool:
    return high >= _ABOVE_GRAIN and high - low > _LOCAL_COMBING_TOLERANCE


def _loses_plain_combing(high: int, low: int) -> bool:
    return high >= _PLAINLY_COMBED and low <= _PROGRESSIVE


def _throughout(
    fact: str, state: str, old: Series, new: Series, is_fall: _Test
) -> Iterator[FactChange]:
    before, after = sorted(old.values()), sorted(new.values())
    if before and after:
        # An encoder refines its first pictures, so the highest tenth is left out.
        high, low = before[len(before) * 9 // 10], after[len(after) * 9 // 10]
        if is_fall(high, low):
            yield FactChange(fact, "{track} is now {state}", {"state": state})
        elif is_fall(low, high):
            yield FactChange(fact, "{track} is no longer {state}", {"state": state})


def _in_places(
    fact: str, thing: str, old: Series, new: Series, is_fall: _Test
) -> Iterator[FactChange]:
    if falls_somewhere(old, new, is_fall):
        yield FactChange(fact, "{track} now has {thing} where it had none", {"thing": thing})
    elif falls_somewhere(new, old, is_fall):
        yield FactChange(fact, "{track} no longer has {thing} where it had", {"thing": thing})


def _shift(fact: str, old: Series, new: Series, noise: float) -> Iterator[FactChange]:
    if seconds := shift(old, new, noise):
        values: dict[str, str | float] = {
            "by": abs(seconds),
            "way": "later" if seconds > 0 else "earlier",
        }
        yield FactChange(fact, "{track} plays about {by} s {way}", values)


def _differs_somewhere(old: Series, new: Series, is_fall: _Test) -> bool:
    return falls_somewhere(old, new, is_fall) or falls_somewhere(new, old, is_fall)


def _picture_changes(
    old: OutputTrack, new: OutputTrack, before: Series, after: Series
) -> Iterator[FactChange]:
    yield from _in_places("picture", "a black picture", before, after, _turns_black)
    if old.saturation is not None and new.saturation is not None:
        low, high = sorted((old.saturation, new.saturation))
        if high > 1.5 * low + _GREY:
            words = "more colourful" if new.saturation == high else "paler"
            words = "grey" if new.saturation < _GREY else words
            yield FactChange("picture", "{track} is now {state}", {"state": words})
    yield from _layout_change(known(from_text(old.layout)), known(from_text(new.layout)))
    if _differs_somewhere(before, after, _by(_BRIGHTNESS_TOLERANCE)):
        yield FactChange("picture", "{track} shows another picture in places", {})
    if _is_sharper(old, new) or _is_sharper(new, old):
        words = "is now blurred" if _is_sharper(old, new) else "is no longer blurred"
        yield FactChange("picture", "{track} {words}", {"words": words})


def _is_sharper(one: OutputTrack, other: OutputTrack) -> bool:
    """Return whether `one` has far more edge detail than `other`.

    Only edges count, since an encoder is free to smooth grain away.
    """
    combing = Series.parse(one.combing).values()
    if not (one.detail and other.detail and combing) or one.size != other.size:
        return False
    return one.detail > _BLUR_RATIO * other.detail and median(combing) <= _BELOW_GRAIN


def _layout_change(old: Sequence[int], new: Sequence[int]) -> Iterator[FactChange]:
    if not old or len(old) != len(new):
        return
    # The grid's side is a power of two, so these bits of a cell's number are its column and row.
    column, row = GRID - 1, (GRID - 1) * GRID
    unturned = fmean(abs(a - b) for a, b in zip(old, new, strict=True))
    for words, bits in (("mirrored", column), ("upside down", row), ("turned round", column | row)):
        turned = fmean(abs(old[cell ^ bits] - value) for cell, value in enumerate(new))
        if unturned > 3 * turned + 0.5:
            yield FactChange("picture", "{track} is now {state}", {"state": words})
    brighter = fmean(new[: GRID * GRID]) - fmean(old[: GRID * GRID])
    if abs(brighter) > _BRIGHTNESS_TOLERANCE / 2:
        words = "brighter" if brighter > 0 else "darker"
        yield FactChange("picture", "{track} is now {state}", {"state": words})
    if any(abs(a - b) > _BRIGHTNESS_TOLERANCE for a, b in zip(old, new, strict=True)):
        yield FactChange("picture", "{track} shows another picture", {})


def _is_more_combed(one: OutputTrack, other: OutputTrack) -> bool:
    """Return whether `one` shows more combing than `other`.

    Both measures must agree: film grain misleads the one, and a test pattern the other.
    """
    if one.combed_frames < 1.3 * other.combed_frames + _LEAST_COMBED_FRAMES:
        return False
    more, less = Series.parse(one.combing), Series.parse(other.combing)
    if falls_somewhere(more, less, _loses_plain_combing):
        return True
    if one.combed_frames < _DEINTERLACED_RATIO * other.combed_frames + _LEAST_COMBED_FRAMES:
        return False
    if falls_somewhere(more, less, _loses_combing):
        return True
    # Faint combing counts if it is in many frames. In a few, it may be grain.
    return one.combed_frames >= one.decoded_frames / 6 and any(
        median(a - b for a, b in part) > _COMBING_TOLERANCE for part in paired_parts(more, less)
    )


def _sound_changes(
    old: OutputTrack, new: OutputTrack, before: Series, after: Series
) -> Iterator[FactChange]:
    channels = both(from_text(old.channel_loudness), from_text(new.channel_loudness))
    pitches = both(from_text(old.pitch), from_text(new.pitch))
    if old.channels != new.channels:
        channels = pitches = []
    yield from _later_onset(before, after)
    yield from _in_places("sound", "silence", before, after, _falls_silent)
    if _is_reordered(channels, pitches):
        yield FactChange("sound", "{track} has its channels in another order", {})
    for number, (high, low) in enumerate(channels, 1):
        if _falls_silent(high, low):
            yield FactChange("sound", "channel {n} of {track} is now silent", {"n": number})
    if any(map(_has_another_pitch, channels, pitches)):
        yield FactChange("sound", "{track} has another sound", {})
    bins = chain.from_iterable(paired_parts(before, after))
    if audible := [b - a for a, b in bins if max(a, b) >= _AUDIBLE]:
        yield from _volume_change("{track} is now {by} dB {way}", median(audible))
    for number, levels in enumerate(channels, 1):
        if max(levels) >= _AUDIBLE + _LOUDNESS_TOLERANCE:
            template = "channel {n} of {track} is now {by} dB {way}"
            yield from _volume_change(template, levels[1] - levels[0], n=number)
    if _differs_somewhere(before, after, _grows_quiet):
        yield FactChange("sound", "{track} has another sound in places", {})


def _has_another_pitch(levels: tuple[int, int], pitches: tuple[int, int]) -> bool:
    is_heard = min(levels) >= _AUDIBLE and max(levels) >= _AUDIBLE + _LOUDNESS_TOLERANCE
    return is_heard and abs(pitches[1] - pitches[0]) > _PITCH_TOLERANCE


def _later_onset(old: Series, new: Series) -> Iterator[FactChange]:
    """Yield a change if the track opens with more silence.

    That is all that shows of a delay in a steady sound.
    """
    was, now = (
        next((at for at, level in enumerate(series.windows[0]) if (level or 0) >= _AUDIBLE), 0)
        for series in (old, new)
    )
    before, after = (Series((series.windows[0][:now],)) for series in (old, new))
    if falls_somewhere(before, after, _falls_silent):
        template = "{track} now opens with about {by} s more silence"
        yield FactChange("sound", template, {"by": round((now - was) * BIN_SECONDS, 1)})


def _is_reordered(levels: Sequence[tuple[int, int]], pitches: Sequence[tuple[int, int]]) -> bool:
    """Return whether the channels differ from before, but each old one is found among the new."""
    old, new = (
        [(level[side], pitch[side]) for level, pitch in zip(levels, pitches, strict=False)]
        for side in (0, 1)
    )

    def is_like(one: tuple[int, int], other: tuple[int, int]) -> bool:
        is_audible = max(one[0], other[0]) >= _AUDIBLE + _LOUDNESS_TOLERANCE
        level, pitch = (abs(a - b) for a, b in zip(one, other, strict=True))
        return not is_audible or (level <= _VOLUME_TOLERANCE and pitch <= _PITCH_TOLERANCE)

    return not all(map(is_like, old, new)) and all(
        any(is_like(channel, other) for other in others)
        for channels, others in ((old, new), (new, old))
        for channel in channels
    )


def _volume_change(template: str, steps: float, **values: int) -> Iterator[FactChange]:
    if abs(steps) > _VOLUME_TOLERANCE:
        way, decibels = "louder" if steps > 0 else "quieter", round(abs(steps) * DECIBELS_PER_STEP)
        yield FactChange("sound", template, {"by": decibels, "way": way, **values})
