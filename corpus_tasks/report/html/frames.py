"""Gets the frames that the page shows: one of each clip, and two of each changed output."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from corpus_tasks.engine.executor import InThisProcess
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.errors import Incomplete, NoSuchProgram
from corpus_tasks.media.fingerprint.jpegs import FRAME_SECONDS, frame_at
from corpus_tasks.model.catalog import ClipEntry
from corpus_tasks.model.comparison import Comparison
from corpus_tasks.model.methods import Method
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.model.windows import Topic, Window
from corpus_tasks.report.html.evidence import ReportData, Sample
from corpus_tasks.report.html.outcomes import OUTCOMES, outcome_of
from corpus_tasks.report.words import clock
from corpus_tasks.subjects.output_frames import frames_of
from corpus_tasks.workspace.jobs import Job, JobRunner
from corpus_tasks.workspace.workspace import Workspace

# A frame is taken no further into a span than this many seconds.
_FURTHEST = 1.0


class ClipFrame(NamedTuple):
    """A frame of a clip, with the words that say where it is from."""

    jpeg: bytes
    caption: str


class FramePair(NamedTuple):
    """One moment of an output, as the baseline's build and the newer one wrote it."""

    output: str
    seconds: float
    before: bytes  # empty if there is none, as `after` may be
    after: bytes


class _Moment(NamedTuple):
    """A time in a clip, with the words for it."""

    seconds: float
    caption: str


@dataclass(frozen=True, slots=True)
class Frames:
    """All the frames of a page."""

    of_clips: dict[str, ClipFrame] = field(default_factory=dict)
    left_out: int = 0  # clips with pictures, beyond the limit
    # These are by the label of the comparison's newer side, and then by the file.
    of_outputs: dict[str, dict[str, list[FramePair]]] = field(default_factory=dict)


def gather_frames(workspace: Workspace, evidence: ReportData, limit: int) -> Frames:
    """Return frames for this many clips, and for as many changed files of each comparison."""
    comparisons = evidence.standing.comparisons
    changed = {name for each in comparisons for group in each.decisions for name in group.files}
    ranked = _most_telling_first(evidence.samples, changed)
    return Frames(
        of_clips=_of_clips(workspace, ranked[:limit]),
        left_out=len(ranked[limit:]),
        of_outputs={
            each.after: dict(islice(_of_outputs(workspace.builds.cache, each), limit))
            for each in comparisons
        },
    )


def _most_telling_first(samples: Sequence[Sample], changed: Collection[str]) -> list[Sample]:
    """Return the samples whose clips have pictures, with those first that need attention."""
    order = [*OUTCOMES]
    return sorted(
        (s for s in samples if s.clip and any(track.type == "Video" for track in s.clip.tracks)),
        key=lambda s: (s.name not in changed, order.index(outcome_of(s)), not s.defects),
    )


def _of_clips(workspace: Workspace, samples: Sequence[Sample]) -> dict[str, ClipFrame]:
    """Return each clip's frame. ffmpeg runs only on those that no earlier report has shown."""
    file_cache, frames, jobs = workspace.file_cache, {}, []

    def take(name: str, moment: _Moment, about: Sequence[object]) -> None:
        with suppress(Incomplete, NoSuchProgram):  # The page does without, and the next one tries.
            jpeg = frame_at(workspace.layout.reduced / name, moment.seconds)
            frames[name] = ClipFrame(file_cache.keep(jpeg, *about), moment.caption)

    for sample, clip in ((each, each.clip) for each in samples if each.clip):
        moment = _moment(sample, clip)
        about = ("frame", clip.clip_blake3, moment.seconds)
        if workspace.always or (jpeg := file_cache.recall(*about)) is None:
            jobs.append(
                Job(sample.name, clip.clip_bytes, partial(take, sample.name, moment, about))
            )
        else:
            frames[sample.name] = ClipFrame(jpeg, moment.caption)
    # A cluster would gain nothing on such short runs.
    here = JobRunner(InThisProcess(), workspace.journal, workspace.layout, workspace.threads)
    here.run("frame", jobs)
    return {name: frame for name, frame in frames.items() if frame.jpeg}


def _moment(sample: Sample, clip: ClipEntry) -> _Moment:
    """Return the time of a defect that the clip holds, and by preference of a decode error."""
    if clip.method is Method.BYTES or not clip.windows:
        return _Moment(0, "The start of the clip")
    spans = [
        (what, Window(max(defect.start, kept.start), min(defect.end, kept.end)))
        for what in sorted(sample.defects, key=lambda what: what != Topic.DECODE_ERROR)
        for defect in sample.defects[what]
        for kept in clip.windows
    ]
    what, span = next((each for each in spans if each[1].seconds >= 0), ("", clip.windows[0]))
    # Damage spreads to the frames after it, and a clip's times may be a few frames off.
    share = 1 if what == Topic.DECODE_ERROR else 0.5
    time = span.start + min(span.seconds * share, _FURTHEST)
    if clip.method is Method.SPLICE_TIMED:  # It leaves the gaps between its windows open.
        in_clip = time - clip.windows[0].start
    else:
        in_clip = sum(max(min(time, end) - start, 0) for start, end in clip.windows)
    return _Moment(round(in_clip, 3), f"At {clock(time)}" + f": {what}" * bool(what))


def _of_outputs(cache: RawCache, comparison: Comparison) -> Iterator[tuple[str, list[FramePair]]]:
    for group in comparison.decisions:
        outputs = dict.fromkeys(change.file for change in group.change.outputs)
        for name in filter(comparison.outputs.__contains__, group.files):
            pairs = (_pair(cache, output, *comparison.outputs[name]) for output in outputs)
            if found := [pair for pair in pairs if pair.before or pair.after]:
                yield name, found


def _pair(cache: RawCache, name: str, before: Outputs, after: Outputs) -> FramePair:
    """Return the two frames of this output that are least alike."""
    old, new = (
        next((frames_of(cache, o.media[0]) for o in side if o.name == name and o.media), [])
        for side in (before, after)
    )
    if not (old and new):
        return FramePair(name, 0, old[0] if old else b"", new[0] if new else b"")
    # A picture that turns black, blurred or combed also changes the size of its JPEG the most.
    pairs = (FramePair(name, *each) for each in zip(FRAME_SECONDS, old, new, strict=False))
    return max(pairs, key=lambda pair: abs(len(pair.before) - len(pair.after)))
