"""Finds how the header and the timing of one track differ between two fingerprints."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from corpus_tasks.model.outputs import OutputTrack

# Encoders delay and pad a track by up to about 0.1 s, and a shift of 0.2 s must show.
TIME_TOLERANCE = 0.15
_RATIO_TOLERANCE = 0.02
# This is a percentage of the packets. A silent or black one may equal the input's by chance.
_COPIED_TOLERANCE = 50

# These facts, by field, must stay exactly as they are.
_EXACT = {
    "codec": "codec",
    "language": "language",
    "size": "size",
    "rotation": "rotation",
    "pixel_format": "pixel format",
    "color_range": "colour range",
    "color_matrix": "colour matrix",
    "color_transfer": "colour transfer",
    "color_primaries": "colour primaries",
    "mastering_display": "mastering display",
    "light_level": "light level",
    "dolby_vision": "Dolby Vision",
    "sample_rate": "sample rate",
}
# A track has or lacks these facts. Each field maps to the fact's key and its words in a sentence.
_PRESENT = {
    "titled": ("title", "a title"),
    "statistics": ("statistics", "statistics tags"),
    "mirrored": ("mirroring", "a mirrored display"),
    "interlaced": ("interlaced flag", "the interlaced flag"),
    "hdr10_plus": ("HDR10+", "HDR10+ metadata"),
}

_OWN_WORDS = {
    "size": "{track} is {new}, not {old}",
    "frame rate": "{track} has {new} frames a second, not {old}",
}


class FactChange(NamedTuple):
    """A changed fact. Its template may name `{track}`, which the caller adds to the values."""

    fact: str
    template: str
    values: Mapping[str, str | int | float]


def header_changes(old: OutputTrack, new: OutputTrack) -> Iterator[FactChange]:
    """Yield the changes that do not depend on which seconds the track holds."""
    for name, fact in _EXACT.items():
        yield from _replaced(fact, getattr(old, name), getattr(new, name))
    if old.language == new.language:  # Otherwise the change is already reported.
        yield from _replaced("IETF language", old.ietf_language, new.ietf_language)
    for name, (fact, words) in _PRESENT.items():
        yield from presence(fact, words, getattr(old, name), getattr(new, name))
    old_flags, new_flags = old.flags.split(), new.flags.split()
    for flag in sorted({*old_flags, *new_flags}):
        yield from presence(
            f"{flag} flag", f"the {flag} flag", flag in old_flags, flag in new_flags
        )
    yield from counted("tags", "tag", old.tags, new.tags)
    yield from counted("channels", "channel", old.channels, new.channels)
    if old.channels == new.channels and old.channel_layout and new.channel_layout:
        yield from _replaced("channel layout", old.channel_layout, new.channel_layout)
    yield from _scaled("aspect ratio", old.aspect, new.aspect)
    yield from _copying_change(old, new)


def timing_changes(old: OutputTrack, new: OutputTrack) -> Iterator[FactChange]:
    """Yield the changes in when the track's packets come, and in how many there are."""
    frame = max(frame_seconds(old), frame_seconds(new))
    yield from start_change(old.start, new.start)
    if old.ends_early != new.ends_early and any(length_change(old.seconds, new.seconds, frame)):
        yield from presence("length", "an early end", old.ends_early, new.ends_early)
    yield from length_change(old.seconds, new.seconds, frame)
    yield from _scaled("frame rate", old.frame_rate, new.frame_rate)
    if old.packets is not None and new.packets is not None:
        if old.kind == "subtitle":
            yield from counted("events", "event", old.packets, new.packets)
        elif abs(old.packets - new.packets) > _frames_tolerated(old.packets, new.packets, frame):
            yield from counted("frames", "frame", old.packets, new.packets)
    if abs(old.longest_gap - new.longest_gap) > TIME_TOLERANCE + frame:
        gaps = {"old": old.longest_gap, "new": new.longest_gap}
        yield FactChange("gaps", "{track} has a longest gap of {new} s, not {old} s", gaps)
    repeats = bool(old.repeated_timestamps), bool(new.repeated_timestamps)
    yield from presence("timestamps", "repeated timestamps", *repeats)


def frame_seconds(track: OutputTrack) -> float:
    """Return how long one picture is shown, or 0 for a track without a frame rate."""
    return 1 / track.frame_rate if track.frame_rate else 0


def presence(fact: str, thing: str, old: bool, new: bool) -> Iterator[FactChange]:
    """Yield a change if a thing came or went."""
    if old != new:
        template = "{track} now has {thing}" if new else "{track} no longer has {thing}"
        yield FactChange(fact, template, {"thing": thing})


def counted(fact: str, noun: str, old: int, new: int) -> Iterator[FactChange]:
    """Yield a change if there are more or fewer of a thing."""
    if old != new:
        things = noun if new == 1 else f"{noun}s"
        template = "{track} has {new} {things}, not {old}"
        if not (old and new):
            template = "{track} now has {new} {things}" if new else "{track} no longer has {things}"
        yield FactChange(fact, template, {"old": old, "new": new, "things": things})


def start_change(old: float | None, new: float | None, slack: float = 0) -> Iterator[FactChange]:
    """Yield a change if a start moved by more than an encoder's delay and `slack` seconds."""
    if old is not None and new is not None and abs(new - old) > TIME_TOLERANCE + slack:
        template = "{track} starts {by} s later" if new > old else "{track} starts {by} s earlier"
        yield FactChange("start", template, {"by": round(abs(new - old), 2)})


def length_change(old: float | None, new: float | None, slack: float = 0) -> Iterator[FactChange]:
    """Yield a change if a length differs by more than an encoder's padding and `slack` seconds."""
    if old is not None and new is not None and abs(new - old) > TIME_TOLERANCE + slack:
        yield FactChange("length", "{track} lasts {new} s, not {old} s", {"old": old, "new": new})


def _frames_tolerated(old: int, new: int, frame: float) -> float:
    """Return by how many frames two counts may differ.

    Muxers repeat or drop a frame at either end, but never lose all of a track's frames.
    """
    if not (old and new):
        return 0
    return max(2, _RATIO_TOLERANCE * old, frame and TIME_TOLERANCE / frame)


def _replaced(fact: str, old: str | float, new: str | float) -> Iterator[FactChange]:
    if old == new:
        return
    if old == "":
        template = "{track} now has the {what} {new}"
    elif new == "":
        template = "{track} no longer has the {what} {old}"
    else:
        template = _OWN_WORDS.get(fact, "{track} has the {what} {new}, not {old}")
    yield FactChange(fact, template, {"what": fact, "old": old, "new": new})


def _scaled(fact: str, old: float | None, new: float | None) -> Iterator[FactChange]:
    if old and new and abs(new - old) > _RATIO_TOLERANCE * max(old, new):
        yield from _replaced(fact, f"{old:.3g}", f"{new:.3g}")


def _copying_change(old: OutputTrack, new: OutputTrack) -> Iterator[FactChange]:
    if old.copied is None or new.copied is None:
        return
    if new.copied - old.copied > _COPIED_TOLERANCE:
        yield FactChange("copying", "{track} is now copied from the input", {})
    elif old.copied - new.copied > _COPIED_TOLERANCE:
        yield FactChange("copying", "{track} is no longer copied from the input", {})
    elif min(old.copied, new.copied) > _COPIED_TOLERANCE and old.copied_from != new.copied_from:
        sources = {"old": old.copied_from, "new": new.copied_from}
        yield FactChange("copying", "{track} is a copy of the input's {new}, not {old}", sources)
