"""Chooses the windows that should keep a sample's findings, given the sites located in it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from corpus_tasks.model.observation import Observation
from corpus_tasks.model.windows import Site, Topic, Window, merged

# Whatever the subject, these words in a finding suggest where to look. A wrong guess costs a run.
_CLUES = {
    Topic.CAPTIONS: re.compile(r"caption|\b[67]08\b|\bcc\b"),
    Topic.INTERLACED: re.compile(r"interlac|combed|telecine"),
    Topic.TIMESTAMPS: re.compile(r"timestamp|monoton|\bpts\b"),
    Topic.BITRATE: re.compile(r"bit ?rate"),
    Topic.CUT_OFF: re.compile(r"truncat|premature|cut.off|partial file|seek index|past the end"),
    Topic.EARLY_END: re.compile(r"shorter than|ends early"),
}
# These suggest where to look too, but a decoder's errors have such words as well.
_HINTS = {
    Topic.CHANGE: re.compile(
        r"\bchang(?:e[ds]?|ing)\b|reconfigur|reinit|mid.?stream|resolution|(?:frame|picture) size"
        r"|dimensions|sample.?rate|channel (?:count|layout)|parameter set|extradata|sequence header"
        r"|new (?:\w+ )?stream|duplicated? moov|\bchain|discontinu"
    ),
    Topic.LONG_PACKET: re.compile(r"\bduration\b"),
}
_MINORITY = re.compile(r"partly|partial|mixed")

# Every file has a highest peak and first packets, so those are no sign of a fault.
FAULTS = frozenset(Topic) - {Topic.BITRATE, Topic.TRACK_START, Topic.TRACK}
# A file may play cleanly with these and still break a tool, whose words then say nothing of them.
_SILENT_FAULTS = frozenset({Topic.CHANGE, Topic.LONG_PACKET})

# A decoder needs a few frames around a fault to complain as it does in the whole file.
MARGIN = 0.25
# Of a long span, this much is kept at first: enough frames for a detector to be sure.
SPAN_SECONDS = 1.0
# A partly affected file stays so when the clip has this many times more unaffected time.
_SURROUNDINGS = 2.5


class Depth(IntEnum):
    """How closely a file is scanned. Each depth also finds what the cheaper ones find."""

    PACKETS = 0
    DECODE = 1
    COMBING = 2

    @classmethod
    def to_find(cls, topic: Topic) -> "Depth":
        if topic is Topic.INTERLACED:
            return cls.COMBING
        in_frames = (Topic.DECODE_ERROR, Topic.CAPTIONS, Topic.CHANGE)
        return cls.DECODE if topic in in_frames else cls.PACKETS


class Framing(NamedTuple):
    """How a window is placed around a site."""

    margin: float = MARGIN  # seconds on each side of a site
    position: float = 0.5  # how far into a long span to look


TIGHT = Framing()


@dataclass(frozen=True, slots=True)
class Aim:
    """The kinds of site to look for in a sample, guessed from the words of its findings."""

    topics: frozenset[Topic]
    shapes: tuple[str, ...] = ()
    minority: bool = False  # a finding says that only a part of the file is affected

    @classmethod
    def of(cls, observation: Observation) -> "Aim":
        findings = (*observation.detections, *observation.warnings, *observation.state)
        text = "\n".join((*findings, *observation.error_shapes)).lower()
        topics = {topic for topic, clue in (_CLUES | _HINTS).items() if clue.search(text)}
        unexplained = [
            shape
            for shape in observation.error_shapes
            if not any(clue.search(shape.lower()) for clue in _CLUES.values())
        ]
        if unexplained:
            topics.add(Topic.DECODE_ERROR)
        minority = any(_MINORITY.search(detection.lower()) for detection in observation.detections)
        return cls(frozenset(topics), observation.error_shapes, minority)

    @property
    def depth(self) -> Depth:
        return max(map(Depth.to_find, self.topics), default=Depth.PACKETS)

    def choose(self, sites: Iterable[Site]) -> list[Site]:
        """Return one site for each topic and label, preferring sites that lie close together."""
        kinds: defaultdict[tuple[Topic, str], list[Site]] = defaultdict(list)
        for site in self._relevant(list(sites)):
            kinds[site.topic, site.label].append(site)
        chosen: list[Site] = []
        for (topic, _), alike in sorted(kinds.items(), key=lambda kind: len(kind[1])):
            places = [other for other in chosen if not _is_long_span(other)]
            near = [site for site in alike if any(_touch(site, other) for other in places)]
            chosen.append(_best(topic, near or alike))
        return sorted(chosen, key=lambda site: site.window)

    def windows(
        self, sites: Iterable[Site], framing: Framing = TIGHT, keyframes: Sequence[float] = ()
    ) -> tuple[Window, ...]:
        cores = {site: self._core(site, framing, keyframes) for site in sites}
        if framing == TIGHT and not self.minority:
            # A long span needs no window of its own where another site's lies inside it.
            for span in [*filter(_is_long_span, cores)]:
                others = (core for site, core in cores.items() if site is not span)
                if any(_lies_in(core, span.window) for core in others):
                    del cores[span]
        margin = framing.margin
        return merged(Window(max(a - margin, 0), b + margin) for a, b in cores.values())

    def extended(
        self,
        windows: Sequence[Window],
        sites: Iterable[Site],
        added: Sequence[Window],
        keyframes: Sequence[float],
    ) -> tuple[Window, ...]:
        """Return the windows for these sites, with others added.

        A file is called interlaced if most of it is. So a window in such a span grows by as much
        as is added outside it.
        """
        spans = [s.window for s in sites if s.topic is Topic.INTERLACED and not self.minority]
        outside = (each for each in added if not all(_lies_in(each, span) for span in spans))
        more = sum(end - keyframe_before(start, keyframes) for start, end in outside)
        inside = (each for each in windows if any(_lies_in(each, span) for span in spans))
        return merged((*windows, *added, *(Window(start, end + more) for start, end in inside)))

    def _relevant(self, sites: Collection[Site]) -> list[Site]:
        """Return the sites of the wanted topics. If the subject quotes errors, only those count.

        A change mid-stream counts too if it lies at such an error, or if an error is unexplained.
        """
        errors = [site for site in sites if site.topic is Topic.DECODE_ERROR]
        quoted = [site for site in errors if self._quotes(site)]
        labels = {site.label for site in quoted}
        has_unexplained = not all(any(each in shape for each in labels) for shape in self.shapes)
        causes = [
            site
            for site in sites
            if site.topic is Topic.CHANGE and any(_touch(site, error) for error in quoted)
        ]
        if not quoted and Topic.DECODE_ERROR in self.topics:
            quoted = errors
        others = self.topics - {Topic.DECODE_ERROR}
        clued = [site for site in sites if site.topic in others]
        if has_unexplained and (Topic.DECODE_ERROR in self.topics or not clued):
            causes = [site for site in sites if site.topic in _SILENT_FAULTS]
        return quoted + clued + [site for site in causes if site.topic not in others]

    def _quotes(self, site: Site) -> bool:
        return any(site.label in shape for shape in self.shapes)

    def _core(self, site: Site, framing: Framing, keyframes: Sequence[float]) -> Window:
        """Return the part of a site to keep, before the margin is added."""
        start, end = site.window
        if site.topic is Topic.INTERLACED and self.minority:
            inside = min(end - start, SPAN_SECONDS + framing.margin)
            if start >= inside * _SURROUNDINGS:
                return Window(start - inside * _SURROUNDINGS, start + inside)
            return Window(end - inside, end + inside * (_SURROUNDINGS + 2))
        if _is_long_span(site):
            # Cut from well inside, so that the lead-in from the last keyframe is in the span too.
            middle = start + (end - start) * framing.position
            if keyframes and start <= (keyframe := keyframe_before(middle, keyframes)):
                middle = min(middle, keyframe + 2 * MARGIN)
            return Window(middle - MARGIN, middle + MARGIN)
        return site.window


def _gap(one: Window, other: Window) -> float:
    """Return the seconds between two windows, which are negative if they overlap."""
    return max(one.start, other.start) - min(one.end, other.end)


def keyframe_before(seconds: float, keyframes: Sequence[float]) -> float:
    """Return where a cut from this time really starts. Without keyframes, that is anywhere."""
    after = bisect_right(keyframes, seconds)
    return keyframes[after - 1] if after else 0 if keyframes else seconds


def _lies_in(window: Window, span: Window) -> bool:
    return span.start <= window.start and window.end <= span.end


def _is_long_span(site: Site) -> bool:
    return site.topic in (Topic.INTERLACED, Topic.CAPTIONS) and site.window.seconds > SPAN_SECONDS


def _best(topic: Topic, sites: list[Site]) -> Site:
    """Return the longest span, or for a fault the first one, since many subjects stop there."""
    if topic in (Topic.INTERLACED, Topic.CAPTIONS):
        return max(sites, key=lambda site: site.window.seconds)
    return min(sites, key=lambda site: site.window)


def _touch(one: Site, other: Site) -> bool:
    return _gap(one.window, other.window) <= 1
