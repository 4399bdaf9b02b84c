"""Renders pages of imagined samples, for corpora that would be slow to make."""

from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.coverage import Coverage
from corpus_tasks.model.methods import Method
from corpus_tasks.report.html.evidence import BaselineStatus, ReportData, Sample
from corpus_tasks.report.html.frames import Frames
from corpus_tasks.report.html.page import render_page
from corpus_tasks.report.html.text_filter import TextFilter

KEPT_WHOLE = {"decision": "kept-full", "method": Method.KEPT_FULL, "reason": "no match"}

_ENTRY = Entry(result=True, file="", blake3="", size=0)
_CLIP = ClipEntry(
    **dict.fromkeys(("file", "clip_blake3", "source_blake3", "build"), ""),
    **dict.fromkeys(("clip_state", "ground_state", "source_error_shapes"), ()),
    **dict.fromkeys(("clip_error_shapes", "missing_error_shapes"), ()),
    **dict.fromkeys(("result", "state_match", "shape_coverage"), 1),
    decision="reduced",
    method="splice",
    gate="exact",
    source_bytes=1000,
    clip_bytes=100,
)


def sample(name, *detections, size=1000, tracks=(), traits=(), **of_clip):
    seen = {"detections": detections, "tracks": tracks, "traits": traits}
    return Sample(name, size, _ENTRY.model_copy(update=seen), _CLIP.model_copy(update=of_clip))


def page_of(samples, run=None, text_filter=None, **of_coverage):
    coverage = Coverage(shape_coverage=1, shapes=0, shapes_covered=0, files=(), **of_coverage)
    standing = BaselineStatus(run=run)
    evidence = ReportData(None, samples, coverage if samples else None, [], [], standing, [], 0)
    return render_page(evidence, text_filter or TextFilter(), Frames())
