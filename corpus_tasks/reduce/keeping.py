"""Chooses the sites that keep a sample's faults and tracks in its clip."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from corpus_tasks.model.windows import Site, Topic, Window, merged
from corpus_tasks.reduce.aiming import FAULTS, MARGIN, SPAN_SECONDS, keyframe_before
from corpus_tasks.reduce.trial import Located

# Any part of a span of these topics shows them, if it lasts this many seconds.
_ENOUGH_OF = {Topic.TRACK: 0.001, Topic.CAPTIONS: 0.5, Topic.INTERLACED: 0.5}
# An error's window is longer only where no frame comes out, and then its start shows the error.
_FAULT_SECONDS = 4.0
# A window of its own makes a join, which may upset a decoder. So it counts as this much longer.
_JOIN_SECONDS = 2.0
# A track that is absent for no longer than this, at either end, has packets throughout.
_ABSENT_SECONDS = 2.0
# Of a track's thousands of subtitles, this many are compared for what they would cost.
_MOST_COMPARED = 200


def sites_to_keep(located: Located, kept: Sequence[Window] = ()) -> list[Site]:
    """Return the fewest sites that add to `kept` each kind of fault, and a packet of each track.

    They add as little time as they can, counting each lead-in from a keyframe, and are trimmed to
    what a clip needs.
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
            chosen.append(_cheapest(sites, windows, wanted, located.keyframes))
    return sorted(chosen, key=lambda site: site.window)


def left_out(located: Located, kept: Sequence[Window]) -> list[str]:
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
        Topic.TIMESTAMPS: f"the timestamp fault of {track}" if kind else "the leap of the clock",
        Topic.LONG_PACKET: f"the overlong packet of {track}",
        Topic.TRACK: f"the packets of {track}, which begin",
    }
    return f"{phrases.get(site.topic, f'the {site.topic}')} at {site.window.start:.1f} s"


def _kinds_left_out(located: Located, kept: Sequence[Window]) -> list[list[Site]]:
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
    return site.topic is Topic.TRACK and absent < min(_ABSENT_SECONDS, seconds / 10)


def _cheapest(
    sites: list[Site],
    windows: Sequence[Window],
    others: list[list[Site]],
    keyframes: Sequence[float],
) -> Site:
    """Return the site that adds least to the windows, or that brings other kinds along."""

    def cost(site: Site, beside: Sequence[Window]) -> float:
        """Return the seconds that a site adds: a window of its own, or a longer one of these."""
        start, end = site.window
        own = Window(keyframe_before(start - MARGIN, keyframes), end + MARGIN)
        gaps = (max(own.end - each.end, 0) + max(each.start - own.start, 0) for each in beside)
        return min([max(own.seconds, SPAN_SECONDS) + _JOIN_SECONDS, *gaps])

    def with_company(site: Site) -> float:
        own = Window(keyframe_before(site.window.start - MARGIN, keyframes), site.window.end)
        near = (_near(kind, own) for kind in others)
        company = (min(_JOIN_SECONDS, *(cost(each, [own]) for each in kind)) for kind in near)
        return cost(site, grown) + sum(company)

    grown = [Window(keyframe_before(start, keyframes), end) for start, end in windows]
    spread = sites[:: len(sites) // _MOST_COMPARED + 1]
    choices = [site for window in grown for site in _near(sites, window)]
    choices += (_trimmed(site, sum(site.window) / 2) for site in spread)
    return min(choices, key=with_company)


def _near(sites: list[Site], window: Window) -> list[Site]:
    """Return the sites on either side of a window's start, trimmed towards it."""
    after = bisect_right(sites, window.start, key=lambda site: site.window.start)
    return [_trimmed(site, window.start + MARGIN) for site in sites[max(after - 1, 0) : after + 2]]


def _trimmed(site: Site, towards: float) -> Site:
    """Return the part of a site that a clip needs: of a span, the part nearest to this time."""
    start, end = site.window
    if site.topic is Topic.TIMESTAMPS:  # Its window may reach across a leap of the clock.
        return site
    if site.topic not in _ENOUGH_OF:
        return replace(site, window=Window(start, min(end, round(start + _FAULT_SECONDS, 3))))
    seconds = MARGIN if site.topic is Topic.TRACK else SPAN_SECONDS
    start = round(max(start, min(towards, end - seconds)), 3)
    return replace(site, window=Window(start, min(end, round(start + seconds, 3))))
