"""What a fixture claims of a subject, and how an observation departs from that claim."""

from collections.abc import Iterator, Set
from dataclasses import replace

from corpus_tasks.model.observation import Observation
from corpus_tasks.model.settings import PlexCleanerSettings, ProbeSettings, SubjectSettings
from corpus_tasks.subjects.probe.detections import Detection
from synthetic import FIXTURES, Fixture, Options, PlexCleanerFindings, ProbeFindings

Expectation = ProbeFindings | PlexCleanerFindings

_PEAK = Detection.BITRATE_PEAK.value


def expectation(
    fixture: Fixture, kind: str, settings: SubjectSettings, options: Options
) -> Expectation | None:
    """The library's claims hold only as they were made. A user's own are for the user's setup."""
    from_library = fixture is FIXTURES.get(fixture.name)
    if kind == "probe":
        moot = from_library and _has_own_bitrate(settings) and _expects_peak(fixture)
        return None if moot else fixture.probe
    if kind == "plexcleaner":
        resized = fixture.recipe.key(options) != fixture.recipe.key()
        moot = from_library and (resized or _departs_from_regression(settings))
        return None if moot else fixture.plexcleaner
    return None


def mismatch(expected: Expectation, seen: Observation, settings: SubjectSettings) -> str | None:
    if isinstance(expected, PlexCleanerFindings):
        return "; ".join(_plexcleaner_differences(expected, seen)) or None
    found = ProbeFindings(set(seen.detections), set(seen.decode_subtypes), bool(seen.error_shapes))
    if _has_own_bitrate(settings) and _PEAK not in expected.detections:
        found = replace(found, detections=found.detections - {_PEAK})
    if expected.matches(found) and not _crashes(seen):
        return None
    return "; ".join(_probe_differences(expected, found, seen))


def _probe_differences(
    expected: ProbeFindings, found: ProbeFindings, seen: Observation
) -> Iterator[str]:
    yield from _differences("detection", expected.detections, found.detections)
    optional = expected.optional_signatures - expected.signatures
    yield from _differences("signature", expected.signatures, found.signatures - optional)
    if expected.errors and not found.errors:
        yield "no error, where one is expected"
    if found.errors and not expected.errors:
        yield f"unexpected error '{seen.error_shapes[0]}'"
    yield from _differences("state", set(), _crashes(seen))


def _plexcleaner_differences(expected: PlexCleanerFindings, seen: Observation) -> Iterator[str]:
    yield from _differences("state", expected.state, set(seen.state))
    yield from _differences("detection", expected.detections, set(seen.detections))
    failed = ({each.failed_operation or ""} - {""} for each in (expected, seen))
    yield from _differences("failure of", *failed)


def _differences(what: str, expected: Set[str], found: Set[str]) -> Iterator[str]:
    yield from (f"missing {what} '{name}'" for name in sorted(expected - found))
    yield from (f"unexpected {what} '{name}'" for name in sorted(found - expected))


def _crashes(seen: Observation) -> set[str]:
    return {state for state in seen.state if state.startswith("signal ")}


def _expects_peak(fixture: Fixture) -> bool:
    return bool(fixture.probe and _PEAK in fixture.probe.detections)


def _has_own_bitrate(settings: SubjectSettings) -> bool:
    return (
        isinstance(settings, ProbeSettings) and settings.max_bitrate != ProbeSettings().max_bitrate
    )


def _departs_from_regression(settings: SubjectSettings) -> bool:
    return isinstance(settings, PlexCleanerSettings) and bool(
        settings.settings or settings.mode != "quick"
    )
