"""Compares what `probe` observed with what a fixture expects of it."""

from collections.abc import Iterator, Set
from functools import partial

from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.subject import Expectation, departures
from synthetic import FIXTURES, Fixture, ProbeFindings

_PEAK = Detection.BITRATE_PEAK.value


def expectation_of(fixture: Fixture, *, has_own_bitrate: bool) -> Expectation | None:
    """Return the fixture's expectation. The library's peaks hold only under the default limit."""
    if not (expected := fixture.probe):
        return None
    expects_peak = _PEAK in expected.detections
    if has_own_bitrate and expects_peak and fixture is FIXTURES.get(fixture.name):
        return None
    return partial(
        _departures, expected, {_PEAK} if has_own_bitrate and not expects_peak else set()
    )


def _departures(expected: ProbeFindings, ignored: Set[str], seen: Observation) -> Iterator[str]:
    optional = expected.optional_signatures - expected.signatures
    classes, crashes = {*seen.decode_subtypes}, {s for s in seen.state if s.startswith("signal ")}
    found = ProbeFindings({*seen.detections} - ignored, classes, bool(seen.error_shapes))
    if expected.matches(found) and not crashes:
        return
    yield from departures("detection", expected.detections, found.detections)
    yield from departures("signature", expected.signatures, classes - optional)
    if expected.errors and not found.errors:
        yield "no error, where one is expected"
    if found.errors and not expected.errors:
        yield f"unexpected error '{seen.error_shapes[0]}'"
    yield from departures("state", set(), crashes)
