"""This module ends a long fragment soon after its window, by listing fewer samples.

Only a fragment of the plain layout is shortened: one `trun` for each track, and their data in one
`mdat`. Any other may have tables that count its samples, or be the very defect, and stays whole.
"""

import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice, pairwise

from corpus_tasks.media.frame_choice import find_end
from corpus_tasks.media.mp4.boxes import read_box
from corpus_tasks.media.mp4.fragments import FilePart, FragmentedFile, Shortened
from corpus_tasks.media.mp4.track_runs import Trun, truns_in
from corpus_tasks.model.windows import Window
from media_common.mp4_boxes import BoxLocation, find_all, header, walk_inside

# To save less than this, a fragment is not changed.
_WORTH_SECONDS = 2.0
_MOST_SAMPLES = 100_000
_PLAIN_TRAFS = ([b"tfhd", b"tfdt", b"trun"], [b"tfhd", b"trun"])
_MDAT_HEADER = 8


def shorten_ends(
    source: FragmentedFile, parts: Sequence[FilePart], windows: Sequence[Window]
) -> None:
    """Shorten each of `parts` that runs on long after the windows, and is the last before a gap."""
    kept, played = set(parts), set(filter(source.is_continuous, source.holding))
    for part, following in pairwise(source.holding[source.lead]):
        if part in kept and following not in kept and played <= part.runs.keys():
            start, stop = part.runs[source.lead].start, part.runs[source.lead].end
            ends = (w.end + source.origin for w in windows if w.start + source.origin < stop)
            if start < (end := max(ends, default=start)) < stop - _WORTH_SECONDS:
                with suppress(struct.error, IndexError):
                    _shorten(source, part, end)


def _shorten(source: FragmentedFile, part: FilePart, end: float) -> None:
    moof, mdat = part.header, part.boxes[-1]
    if not moof or part.is_init or (mdat.kind, mdat.start) != (b"mdat", moof.end):
        return
    data = read_box(source.file, moof)
    truns = _plain_truns(source, data, moof, mdat)
    shown = {trun.track: _seconds_shown(source, part, trun) for trun in truns}
    if shown.keys() != part.runs.keys() or not (last := find_end(shown[source.lead], 0, end)):
        return
    counts = [max(sum(at < last.seconds for at in shown[trun.track]), 1) for trun in truns]
    sizes = [sum(islice(trun.sizes(), count)) for trun, count in zip(truns, counts, strict=True)]

    def placed(start: int) -> list[Trun]:
        return [*map(Trun.first, truns, counts, accumulate(sizes, initial=start))]

    shorter = placed(len(_moof_with(data, placed(0))) + _MDAT_HEADER)
    starts = (_data_of(trun).start for trun in truns)
    kept_data = [range(start, start + size) for start, size in zip(starts, sizes, strict=True)]
    part.shortened = Shortened(_moof_with(data, shorter), kept_data, {})
    for trun in shorter:
        old, new = part.runs[trun.track], trun.run()
        part.shortened.lost_ticks[trun.track] = old.ticks - new.ticks
        stop = old.start + new.ticks / source.tracks[trun.track].timescale
        part.runs[trun.track] = replace(old, ticks=new.ticks, shown_ticks=new.shown_ticks, end=stop)


def _plain_truns(
    source: FragmentedFile, data: bytes, moof: BoxLocation, mdat: BoxLocation
) -> list[Trun]:
    """Return the `trun` of each track if the fragment has the plain layout, and else none."""
    truns: list[Trun] = []
    for traf in find_all(data, b"moof", b"traf"):
        own = [*truns_in(data, traf, source.defaults, moof.start, is_first=not truns)]
        if not own or [box.kind for box in walk_inside(data, traf)] not in _PLAIN_TRAFS:
            return []
        truns += own
    if any(t.base != moof.start or not t.data_offset or t.count > _MOST_SAMPLES for t in truns):
        return []
    spans = [*map(_data_of, truns)]
    starts, stops = [span.start for span in spans], [span.stop for span in spans]
    fills_mdat = [*starts, mdat.end] == [mdat.body, *stops] and mdat.end <= source.file.size
    return truns if fills_mdat and len({trun.track for trun in truns}) == len(truns) else []


def _data_of(trun: Trun) -> range:
    start = (trun.base or 0) + (trun.data_offset or 0)
    return range(start, start + sum(trun.sizes()))


def _seconds_shown(source: FragmentedFile, part: FilePart, trun: Trun) -> list[float]:
    run, timescale = part.runs[trun.track], source.tracks[trun.track].timescale
    return [run.start + (ticks - run.delay) / timescale for ticks in trun.shown()]


def _moof_with(moof: bytes, truns: Sequence[Trun]) -> bytes:
    """Return a `moof` box in which these take the places of its own `trun` boxes."""
    bodies = (trun.body for trun in truns)

    def rebuilt(box: BoxLocation) -> bytes:
        if box.kind in (b"moof", b"traf"):
            body = b"".join(map(rebuilt, walk_inside(moof, box)))
        else:
            body = next(bodies) if box.kind == b"trun" else moof[box.body : box.end]
        return header(box.kind, len(body)) + body

    return rebuilt(find_all(moof, b"moof")[0])
