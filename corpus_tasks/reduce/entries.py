"""Builds the catalog entry that records how a clip compares with its sample."""

from corpus_tasks.model.catalog import ClipEntry, Entry
from corpus_tasks.model.methods import Method
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.rules import Accept
from corpus_tasks.reduce.gate import WAIVABLE, Difference, Grade, waived
from corpus_tasks.reduce.trial import Trial


def clip_entry(
    sample: Entry, trial: Trial, accept: Accept | None, *, build: str, **more: object
) -> ClipEntry:
    """Return the catalog entry of this trial's clip. `more` adds fields or overrides them."""
    seen = trial.observation or Observation(result=False)
    difference = Difference.between(sample, seen)
    method, windows = trial.recipe.method, trial.recipe.windows
    from_head = len(windows) <= 1 and all(window.start == 0 for window in windows)
    shapes = len(sample.error_shapes)
    fields = {
        "file": sample.file,
        "decision": "kept-full" if method is Method.KEPT_FULL else "reduced",
        "method": method if from_head else method.in_region,
        "gate": trial.grade.name.lower(),
        "source_bytes": sample.size,
        "clip_bytes": trial.size,
        "windows": [[round(second, 3) for second in window] for window in trial.kept],
        "cut": windows,
        "state_match": seen.state == sample.state,
        "clip_state": seen.state,
        "ground_state": sample.state,
        "missing_detections": difference.detections_missing,
        "missing_signatures": difference.signatures_missing,
        "missing_warnings": difference.warnings_missing,
        "extra_detections": difference.detections_extra,
        "extra_warnings": difference.warnings_extra,
        "source_error_shapes": sample.error_shapes,
        "clip_error_shapes": seen.error_shapes,
        "missing_error_shapes": difference.shapes_missing,
        "shape_coverage": 1 - len(difference.shapes_missing) / shapes if shapes else 1.0,
        "accepted": waived(difference, accept) if accept and trial.grade is Grade.RELAXED else {},
        "clip_blake3": trial.digest,
        "source_blake3": sample.blake3,
        "build": build,
        "tracks": seen.tracks or sample.tracks,
    }
    return ClipEntry.of(seen, **fields | more)


def notes_on_rule(trial: Trial, accept: Accept | None) -> list[str]:
    """Return notes on the parts of its `accept` rule that a passing clip did not need."""
    if not (accept and trial.verdict and trial.grade):
        return []
    if trial.grade is not Grade.RELAXED:
        return ["its accept rule is no longer needed: the clip passes without it."]
    used = waived(trial.verdict.difference, accept)
    unneeded = [
        f"{word} in {name}"
        for name in WAIVABLE
        for word in getattr(accept, name)
        if word not in used.get(name, ())
    ]
    return [f"its accept rule no longer needs {', '.join(unneeded)}."] if unneeded else []
