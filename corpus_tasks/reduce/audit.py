"""Works out which of the samples' findings the clips cover, from the catalogs alone."""

import heapq
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from corpus_tasks.model.catalog import PASSING, Absent, ClipEntry, Entry
from corpus_tasks.model.comparison import Kind
from corpus_tasks.model.coverage import Coverage, FileCoverage, NameFault, RareFinding, StandIn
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
    subset = cheapest_subset(proven, set(holders))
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
    )


def cheapest_subset(clips: Mapping[str, ClipEntry], wanted: set[str]) -> list[str]:
    """Return the names of a small set of clips that has every wanted finding that any clip has.

    It picks greedily by bytes for each new finding, then drops clips that became redundant. The
    true optimum is NP-hard to find.
    """
    holds = {name: frozenset(findings_of(clip) & wanted) for name, clip in clips.items()}
    cost = {name: clip.clip_bytes + 1 for name, clip in clips.items()}
    queue = [(cost[name] / len(held), name) for name, held in holds.items() if held]
    heapq.heapify(queue)
    left, chosen = set[str]().union(*holds.values()), []
    while left:
        price, name = heapq.heappop(queue)
        if not (new := holds[name] & left):
            continue
        # A clip's price only rises as others are chosen, so one that is still right is the lowest.
        if (now := cost[name] / len(new)) > price:
            heapq.heappush(queue, (now, name))
        else:
            chosen.append(name)
            left -= new
    holders = Counter(finding for name in chosen for finding in holds[name])
    for name in sorted(chosen, key=lambda name: -cost[name]):
        if all(holders[finding] > 1 for finding in holds[name]):
            chosen.remove(name)
            holders.subtract(holds[name])
    return sorted(chosen)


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
