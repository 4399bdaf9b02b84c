"""The facts that a first draft withholds, so that it is small, and the steps back to them.

Lengths and bitrates only take round values, so none of them can identify a sample.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from corpus_tasks.twins.facts import SampleFacts, Section

_SIDES = (160, 320, 640, 1280, 1920)
_SECONDS = (1, 2, 5, 10, 30, 60, 200, 600)
_KILOBITS = [round(step * 10**power) for power in range(2, 6) for step in (1, 1.5, 2, 3, 5, 7)]
# Whatever the subject, these words in a difference suggest what to restore.
_CLUES = {
    "seconds": re.compile(r"duration|too short|too long|\blength\b|seconds|minutes|is written"),
    "side": re.compile(r"width|height|resolution|dimension|(picture|frame) size|divisible|\b4k\b"),
    "kilobits": re.compile(r"bit ?rate|bandwidth|\b[km]bps\b|too (large|big)"),
    "has_details": re.compile(r"chapter|attachment|start.time|delay|\bsync\b"),
    "follows_idet": re.compile(r"interlac|combed|telecine"),
}


@dataclass(frozen=True, slots=True)
class Scale:
    """How near a draft comes to its sample. The defaults are the smallest."""

    seconds: int = _SECONDS[0]  # A draft is longer if its faults need the time.
    side: int = _SIDES[0]  # a picture must fit a 16:9 frame of this width
    kilobits: int = 0  # what the video must reach in a second
    has_details: bool = False  # the audio's bitrate, late starts, and all chapters and attachments
    follows_idet: bool = False  # the pictures are combed if idet wrongly says so of the sample


# For each field of a `Scale`, the values that are worth trying, from the default upwards.
Steps = Mapping[str, Sequence[int]]


def steps_of(facts: SampleFacts) -> Steps:
    tracks, content = facts.header.tracks, facts.content
    side = max(map(side_of, tracks), default=0)
    peaks = [each.peak_kilobits for (kind, _), each in content.packets.items() if kind == "video"]
    return {
        "seconds": _up_to(facts.header.inventory.seconds, _SECONDS),
        "side": _up_to(side, (*_SIDES, max(side, _SIDES[-1]))),
        "kilobits": _up_to(max(peaks, default=0), (0, *_KILOBITS)),
        "has_details": (False, True),
        "follows_idet": (False, True) if content.misleads_idet else (False,),
    }


def side_of(track: Section) -> int:
    """Return the width of the least 16:9 frame that holds a track's pictures."""
    width: int = track.get("width", 0)
    return max(width, math.ceil(track.get("height", 0) * 16 / 9))


def suggested_by(words: Iterable[str]) -> set[str]:
    """Return the fields of a `Scale` that the words of a difference point to."""
    text = "\n".join(words).lower()
    return {name for name, clue in _CLUES.items() if clue.search(text)}


def _up_to(value: float, series: Sequence[int]) -> Sequence[int]:
    """Return the series as far as the first step that reaches `value`."""
    return series[: sum(step < value for step in series) + 1]
