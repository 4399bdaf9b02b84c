"""Cut time out of a Matroska or WebM file and change nothing else."""

from collections.abc import Sequence
from pathlib import Path

from corpus_tasks.engine.files import replacing
from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.assembly import assemble
from corpus_tasks.media.matroska.cuts import Cut
from corpus_tasks.media.matroska.ebml import Source
from corpus_tasks.media.matroska.joins import choose_cuts, place
from corpus_tasks.media.matroska.segment import Segment
from corpus_tasks.media.matroska.timeline import Timeline
from corpus_tasks.model.windows import Window, merged


def splice(source: Path, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    """Write the `windows` of `source` to `target`, and return the spans that were really kept.

    Windows are sorted and disjoint, and may run past the end. Each grows back to a keyframe.
    """
    try:
        if target.exists() and target.samefile(source):
            raise CannotCut("the clip would replace it")
        with source.open("rb") as file:
            return _splice(Timeline(Segment.find(Source(file))), windows, target)
    except CannotCut as reason:
        raise CannotCut(f"{source.name} cannot be spliced: {reason}.") from None


def _splice(timeline: Timeline, windows: Sequence[Window], target: Path) -> tuple[Window, ...]:
    if not (cuts := choose_cuts(timeline, windows)):
        raise CannotCut("no packet falls in the windows")
    pieces = assemble(timeline, place(timeline, cuts))
    with replacing(target) as partial, partial.open("wb") as clip:
        clip.writelines(timeline.source.chunks(pieces))
    return merged(_span(timeline, cut) for cut in cuts)


def _span(timeline: Timeline, cut: Cut) -> Window:
    """The time for which every track is whole."""
    keyframes = filter(timeline.is_video, cut.opening.first.values())
    first = max((keyframe.time for keyframe in keyframes), default=cut.opening.time)
    start, end = (max(time - timeline.origin, 0) for time in (first, cut.closing.time))
    return Window(start / timeline.ticks_per_second, end / timeline.ticks_per_second)
