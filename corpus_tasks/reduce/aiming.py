"""Chooses the windows that should keep a sample's findings, given the sites located in it."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from corpus_tasks.model.observation import Observation
from corpus_tasks.model.windows import Site, Topic, Window, merged

if TYPE_CHECKING:
    from corpus_tasks.reduce.trial import Located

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
_SPAN_SECONDS = 1.0
# A span this long has room for a clip with its lead-in, in several places.
_ROOMY_SECONDS = 8.0
# A partly affected file stays so when the clip has this many times more unaffected time.
_SURROUNDINGS = 2.5
# Any part of a span of these topics shows them, if it lasts this many seconds.
_ENOUGH_OF = {Topic.TRACK: 0.001, Topic.CAPTIONS: 0.5, Topic.INTERLACED: 0.5}
# An error's window is longer only where no frame comes out, and then its start shows the error.
_FAULT_SECONDS = 4.0
# Sites this close share a window, or at least the lead-in from a keyframe.
_NEAR_SECONDS = 2.0
# Of a track's thousands of subtitles, this many are compared for what else lies near them.
_MOST_COMPARED = 200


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

    @property
    def in_frames(self) -> frozenset[Topic]:
        """The topics that only a decode can find."""
        return frozenset(filter(Depth.to_find, self.topics))

    def horizon(self, sites: Collection[Site]) -> float | None:
        """Return the time by which a decode has met every wanted topic, or None to decode all."""
        met = []
        for topic in self.in_frames:
            own = [site for site in sites if site.topic is topic]
            if topic is Topic.DECODE_ERROR:
                times = [site.window.end for site in own if self._quotes(site)]
            elif topic is Topic.CHANGE:
                # Its words may be those of a decoder's error, which is then what is wanted.
                is_doubtful = Topic.DECODE_ERROR in self.topics
                times = [0.0] if is_doubtful else [site.window.end for site in own]
            else:
                roomy = (site.window for site in own if site.window.seconds >= _ROOMY_SECONDS)
                times = [window.start + _ROOMY_SECONDS for window in roomy]
            met.append(min(times, default=math.inf))
        # A partly affected file needs the true edge of its span, so all of it is decoded.
        return None if self.minority or not met or math.inf in met else max(met)

    def choose(self, sites: Iterable[Site]) -> list[Site]:
        """Return one site for each topic and label, preferring sites that lie close together."""
        kinds: defaultdict[tuple[Topic, str], list[Site]] = defaultdict(list)
        for site in self._relevant(list(sites)):
            kinds[site.topic, site.label].append(site)
        chosen: list[Site] = []
        for (topic, _), alike in sorted(kinds.items(), key=lambda kind: len(kind[1])):
            near = [site for site in alike if any(_touch(site, other) for other in chosen)]
            chosen.append(_best(topic, near or alike))
        return sorted(chosen, key=lambda site: site.window)

    def windows(self, sites: Iterable[Site], framing: Framing = TIGHT) -> tuple[Window, ...]:
        cores, margin = (self._core(site, framing) for site in sites), framing.margin
        return merged(Window(max(start - margin, 0), end + margin) for start, end in cores)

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

    def _core(self, site: Site, framing: Framing) -> Window:
        """Return the part of a site to keep, before the margin is added."""
        start, end = site.window
        if site.topic is Topic.INTERLACED and self.minority:
            inside = min(end - start, _SPAN_SECONDS + framing.margin)
            if start >= inside * _SURROUNDINGS:
                return Window(start - inside * _SURROUNDINGS, start + inside)
            return Window(end - inside, end + inside * (_SURROUNDINGS + 2))
        if site.topic in (Topic.INTERLACED, Topic.CAPTIONS) and end - start > _SPAN_SECONDS:
            # Cut from well inside, so that the lead-in from the last keyframe is in the span too.
            middle = start + (end - start) * framing.position
            return Window(middle - MARGIN, middle + MARGIN)
        return site.window


def sites_to_keep(located: "Located", kept: Sequence[Window] = ()) -> list[Site]:
    """Return the fewest sites that add to `kept` each kind of fault, and a packet of each track.

    They lie near `kept` and each other where they can, and are trimmed to what a clip needs.
    """
    wanted = _kinds_left_out(located, kept)
    if not kept:  # Any window will hold a track that has packets throughout.
        wanted = [sites for sites in wanted if not _is_throughout(sites[0], located.seconds)]
    # The kinds with the least choice go first, and a long span leaves the most.
    wanted.sort(key=lambda sites: sum(1 + site.window.seconds for site in sites), reverse=True)
    chosen: list[Site] = []
    while wanted:
        sites, windows = wanted.pop(), merged((*kept, *(site.window for site in chosen)))
        if not any(holds(windows, site) for site in sites):
            chosen.append(_handiest(sites, windows, wanted))
    return sorted(chosen, key=lambda site: site.window)


def left_out(located: "Located", kept: Sequence[Window]) -> list[str]:
    """Return, in plain words, each kind of fault and each track of which `kept` holds nothing."""
    return [words_for(sites[0]) for sites in _kinds_left_out(located, kept)]


def holds(kept: Iterable[Window], site: Site) -> bool:
    """Return whether one of these windows holds enough of a site to show it."""
    start, end = site.window if site.topic in _ENOUGH_OF else _trimmed(site, 0).window
    # A fault's window has a frame or so to spare.
    needed = min(_ENOUGH_OF.get(site.topic, math.inf), max(end - start - 0.05, (end - start) / 2))
    return any(min(end, window.end) - max(start, window.start) >= needed for window in kept)


def words_for(site: Site) -> str:
    """Return a site's kind and time as a phrase, such as "the cut-off end at 92.5 s"."""
    index, _, kind = site.label.partition("/")
    track = f"track {index} ({kind})"
    phrases = {
        Topic.DECODE_ERROR: f"the decode error '{site.label}'",
        Topic.INTERLACED: f"the frames that are {site.label} as interlaced",
        Topic.CHANGE: f"the change mid-stream ({site.label})",
        Topic.TIMESTAMPS: f"the timestamp fault of {track}",
        Topic.LONG_PACKET: f"the overlong packet of {track}",
        Topic.TRACK: f"the packets of {track}, which begin",
    }
    return f"{phrases.get(site.topic, f'the {site.topic}')} at {site.window.start:.1f} s"


def _kinds_left_out(located: "Located", kept: Sequence[Window]) -> list[list[Site]]:
    """Return the sites, in order of time, of each kind of which `kept` holds none."""
    # Tracks begin and end a few frames apart, and a cutter reports the times of one of them.
    reach = [
        Window(start * (start > MARGIN), end if end < located.seconds - MARGIN else math.inf)
        for start, end in kept
    ]
    kinds: defaultdict[tuple[Topic, str], list[Site]] = defaultdict(list)
    for site in sorted(located.sites, key=lambda site: site.window):
        if site.topic in FAULTS or site.topic is Topic.TRACK:
            kinds[site.topic, site.label].append(site)
    return [sites for sites in kinds.values() if not any(holds(reach, site) for site in sites)]


def _is_throughout(site: Site, seconds: float) -> bool:
    start, end = site.window
    absent = max(start, seconds - end)
    return site.topic is Topic.TRACK and absent < min(_NEAR_SECONDS, seconds / 10)


def _handiest(sites: list[Site], windows: Sequence[Window], others: list[list[Site]]) -> Site:
    """Return the site next to a window, or else the first with the most other kinds near it."""
    beside = [(_nearest(sites, window), window) for window in windows]
    if near := [pair for pair in beside if _gap(pair[0].window, pair[1]) <= _NEAR_SECONDS]:
        site, window = min(near, key=lambda pair: _gap(pair[0].window, pair[1]))
        return _trimmed(site, window.start)

    def company(site: Site) -> int:
        gaps = (_gap(_nearest(kind, site.window).window, site.window) for kind in others)
        return sum(gap <= _NEAR_SECONDS for gap in gaps)

    middles = (_trimmed(site, sum(site.window) / 2) for site in sites[:_MOST_COMPARED])
    return max(middles, key=company)


def _nearest(sites: list[Site], window: Window) -> Site:
    after = bisect_right(sites, window.start, key=lambda site: site.window.start)
    return min(sites[max(after - 1, 0) : after + 1], key=lambda site: _gap(site.window, window))


def _trimmed(site: Site, towards: float) -> Site:
    """Return the part of a site that a clip needs: of a span, the part nearest to this time."""
    start, end = site.window
    if site.topic not in _ENOUGH_OF:
        return replace(site, window=Window(start, min(end, round(start + _FAULT_SECONDS, 3))))
    seconds = MARGIN if site.topic is Topic.TRACK else _SPAN_SECONDS
    start = round(max(start, min(towards, end - seconds)), 3)
    return replace(site, window=Window(start, min(end, round(start + seconds, 3))))


def _gap(one: Window, other: Window) -> float:
    return max(one.start, other.start) - min(one.end, other.end)


def _best(topic: Topic, sites: list[Site]) -> Site:
    """Return the longest span, or for a fault the first one, since many subjects stop there."""
    if topic in (Topic.INTERLACED, Topic.CAPTIONS):
        return max(sites, key=lambda site: site.window.seconds)
    return min(sites, key=lambda site: site.window)


def _touch(one: Site, other: Site) -> bool:
    return _gap(one.window, other.window) <= 1
