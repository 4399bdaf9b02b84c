"""Works out which of the samples' findings the clips cover, from the catalogs alone."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from corpus_tasks.model.baseline import Anchor
from corpus_tasks.model.catalog import PASSING, Absent, ClipEntry, Entry
from corpus_tasks.model.comparison import Kind
from corpus_tasks.model.cover import cheapest_cover
from corpus_tasks.model.coverage import (
    Coverage,
    FileCoverage,
    NameFault,
    RareFinding,
    Redundant,
    StandIn,
)
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.gate import Difference, gate

# Tools work on a file under its name plus a suffix, and most file systems stop at 255 bytes.
_LONG_NAME_BYTES = 240
_AUDITED = {kind: str(kind) for kind in (Kind.STATE, Kind.DETECTION, Kind.WARNING, Kind.ERROR)}
_AUDITED[Kind.FAILED_OPERATION] = "failed"


def findings_of(seen: Observation) -> set[str]:
    """Return the findings that the audit counts, each with its kind in front."""
    found = (each for each in findings_in(seen) if each.kind in _AUDITED)
    return {f"{_AUDITED[kind]}: {word}" for kind, word in found}


def audit(
    names: Sequence[str],
    samples: Mapping[str, Entry],
    clips: Mapping[str, ClipEntry],
    *,
    fixtures: Sequence[Entry] = (),
    known: Iterable[str] = (),
    skipped: Sequence[Absent] = (),
    anchors: Sequence[Anchor] = (),
) -> Coverage:
    """Return the coverage report of these samples.

    `clips` holds only clips that are current and intact. `known` is what the subject can report.
    """
    files = [_file(name, samples.get(name), clips.get(name)) for name in names]
    total = sum(len(file.source_error_shapes) for file in files)
    covered = total - sum(len(file.missing_error_shapes) for file in files)
    all_proven = bool(files) and not any(file.error for file in files)
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for name, entry in sorted(samples.items()):
        for finding in findings_of(entry):
            holders[finding].append(name)
    proven = {file.file: clips[file.file] for file in files if not file.error}
    anchored = _anchored(samples, anchors)
    subset = _cheapest_subset(proven, samples, holders.keys(), anchored)
    twinned = {name for name, clip in proven.items() if clip.twin}
    public = {finding for finding, held in holders.items() if not twinned.isdisjoint(held)}
    return Coverage(
        shapes=total,
        shapes_covered=covered,
        shape_coverage=(covered / total if total else 1.0) if all_proven else None,
        files=tuple(files),
        skipped=tuple(skipped),
        rare=tuple(_rare(holders, known, fixtures)),
        cheapest_subset=tuple(subset),
        cheapest_subset_bytes=sum(clips[name].clip_bytes for name in subset),
        stand_ins=tuple(_stand_ins(samples, proven, fixtures)),
        name_faults=tuple(_name_faults(names)),
        identical=tuple(_identical(samples)),
        redundant=tuple(sorted(_redundant(samples, anchored), key=lambda each: each.file)),
        public_findings=tuple(public),
        private_findings=tuple(holders.keys() - public),
    )


def _cheapest_subset(
    clips: Mapping[str, ClipEntry],
    samples: Mapping[str, Entry],
    findings: Set[str],
    anchored: Set[str],
) -> list[str]:
    """Return a small set of clips with every finding and trait, and those of anchored samples."""
    holds = {
        name: {*samples[name].traits, *(findings_of(clip) & findings)}
        for name, clip in clips.items()
    }
    cost = {name: clip.clip_bytes + 1 for name, clip in clips.items()}
    return sorted(cheapest_cover(holds, cost, keep=anchored))


def _anchored(samples: Mapping[str, Entry], anchors: Sequence[Anchor]) -> set[str]:
    """Return the samples that anchors rest on. One that was renamed is known by its bytes."""
    by_content = {entry.blake3: name for name, entry in sorted(samples.items(), reverse=True)}
    return {
        anchor.file
        if anchor.file in samples and samples[anchor.file].blake3 == anchor.sample_blake3
        else by_content.get(anchor.sample_blake3, anchor.file)
        for anchor in anchors
    }


def _identical(samples: Mapping[str, Entry]) -> list[tuple[str, ...]]:
    by_content: defaultdict[str, list[str]] = defaultdict(list)
    for name, entry in sorted(samples.items()):
        by_content[entry.blake3].append(name)
    return [tuple(names) for names in by_content.values() if len(names) > 1]


def _redundant(samples: Mapping[str, Entry], anchored: Set[str]) -> Iterator[Redundant]:
    """Yield samples that could all go at once. Of two that are alike, the smaller stays."""
    holds = {name: {*findings_of(entry), *entry.traits} for name, entry in samples.items()}
    staying: defaultdict[str, list[str]] = defaultdict(list)  # by what they hold

    def rank(name: str) -> tuple[bool, int, int, str]:
        return name not in anchored, -len(holds[name]), samples[name].size, name

    for name in sorted(samples, key=rank):
        others = min((staying[item] for item in holds[name]), key=len, default=[])
        covering = next((other for other in others if holds[name] <= holds[other]), None)
        if covering and name not in anchored:
            yield Redundant(file=name, covered_by=covering)
        else:
            for item in holds[name]:
                staying[item].append(name)


def _file(name: str, sample: Entry | None, clip: ClipEntry | None) -> FileCoverage:
    shapes = sample.error_shapes if sample else ()
    if not (sample and clip and clip.gate in PASSING and clip.source_blake3 == sample.blake3):
        error = "it has no proven clip" if sample else "it has no catalog entry"
        return FileCoverage(
            file=name, source_error_shapes=shapes, missing_error_shapes=shapes, error=error
        )
    difference = Difference.between(sample, clip)
    return FileCoverage(
        file=name,
        source_error_shapes=shapes,
        clip_error_shapes=clip.error_shapes,
        missing_error_shapes=tuple(difference.shapes_missing),
        shape_coverage=1 - len(difference.shapes_missing) / len(shapes) if shapes else 1.0,
        gate=clip.gate,
        difference=str(difference),
        left_out=clip.left_out,
    )


def _rare(
    holders: Mapping[str, list[str]], known: Iterable[str], fixtures: Sequence[Entry]
) -> Iterator[RareFinding]:
    """Yield the states and detections that one sample has, or none."""
    fixtures_with: defaultdict[str, list[str]] = defaultdict(list)
    for fixture in fixtures:
        for finding in findings_of(fixture):
            fixtures_with[finding].append(fixture.file)
    for finding in sorted({*holders, *known, *fixtures_with}):
        samples = holders.get(finding, [])
        if len(samples) < 2 and finding.startswith(("state:", "detection:")):
            sample = samples[0] if samples else None
            yield RareFinding(
                finding=finding, sample=sample, fixtures=tuple(fixtures_with[finding])
            )


def _stand_ins(
    samples: Mapping[str, Entry], clips: Mapping[str, ClipEntry], fixtures: Sequence[Entry]
) -> Iterator[StandIn]:
    """Yield fixtures that match a sample's findings and tracks at under half its clip's size."""
    by_state: defaultdict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for fixture in sorted(fixtures, key=lambda fixture: fixture.size):
        by_state[fixture.state].append(fixture)
    for name, clip in clips.items():
        for fixture in by_state[samples[name].state]:
            if (
                fixture.size * 2 < clip.clip_bytes
                and _codecs(fixture) == _codecs(samples[name])
                and gate(samples[name], fixture).grade
            ):
                yield StandIn(file=name, fixture=fixture.file, saves=clip.clip_bytes - fixture.size)
                break


def _codecs(entry: Entry) -> list[tuple[str, str]]:
    return sorted((track.type, track.format) for track in entry.tracks)


def _name_faults(names: Sequence[str]) -> Iterator[NameFault]:
    stems: defaultdict[str, list[str]] = defaultdict(list)
    for name in names:
        stems[unicodedata.normalize("NFC", name).rpartition(".")[0].casefold() or name].append(name)
    for alike in stems.values():
        if len(alike) > 1:
            fault = "share a stem, so in one folder their outputs collide. Add [container] to one"
            yield NameFault(files=tuple(alike), fault=fault)
    for name in names:
        if len(os.fsencode(name.rpartition("/")[2])) > _LONG_NAME_BYTES:
            yield NameFault(files=(name,), fault="leaves no room for a temporary suffix")
        if any("\ud800" <= character <= "\udfff" for character in name):
            yield NameFault(files=(name,), fault="is not UTF-8, which many tools cannot open")
