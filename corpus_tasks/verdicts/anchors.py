"""Regression anchors: proving a new one, and holding a build to those that there are.

A proof holds for the bytes that it was made on. So an anchor is enforced on its clip only while
that is the very clip which told the two builds apart, and on its sample otherwise.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field

from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.baseline import Anchor
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.subjects.lab import Specimen
from corpus_tasks.verdicts.compare import change_between, decisions_in, findings_in
from corpus_tasks.verdicts.holdings import Holdings
from corpus_tasks.verdicts.witness import Witness

_SAMPLE, _CLIP = "full/", "reduced/"


class Unproven(CorpusError):
    """The sample does not tell the two builds apart in the way that was claimed."""


@dataclass(frozen=True, slots=True)
class Claim:
    """With no findings named, it claims every decision in which the two builds differ."""

    file: str
    expect: tuple[str, ...]
    forbid: tuple[str, ...]
    note: str


@dataclass(slots=True)
class Enforcement:
    held: int = 0
    broken: list[str] = field(default_factory=list)
    unprovable: list[str] = field(default_factory=list)  # what they were proved on is gone
    unfinished: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # they need a collection that is not here


def breaches(anchor: Anchor, seen: Observation) -> list[str]:
    missing = [f"lacks '{word}'" for word in anchor.expect if not _holds(seen, word)]
    return missing + [f"shows '{word}'" for word in anchor.forbid if _holds(seen, word)]


def prove(
    holdings: Holdings, claim: Claim, broken: Witness, fixed: Witness
) -> Generator[Batch, None, Anchor]:
    name = claim.file
    if not (sample := holdings.sample(name)):
        raise CorpusError(f"full/{name} is a link that leads nowhere. Mount its disk.")
    files = {_SAMPLE + name: sample}
    if name in holdings.clip_digests.of:
        files[_CLIP + name] = holdings.clip(name)
    before, after = (yield from broken.observe(files)), (yield from fixed.observe(files))
    for testimony in (before, after):
        testimony.require_complete("A run that does not finish proves nothing.")
    was, now = before.seen[_SAMPLE + name], after.seen[_SAMPLE + name]
    change = change_between(decisions_in(was), decisions_in(now))
    named = bool(claim.expect or claim.forbid)
    anchor = Anchor(
        file=name,
        expect=claim.expect if named else tuple(map(str, change.gained)),
        forbid=claim.forbid if named else tuple(map(str, change.lost)),
        sample_blake3=sample.digest,
        broken=broken.blueprint.build.label,
        fixed=fixed.blueprint.build.label,
        note=claim.note,
    )
    if flaw := _flaw(anchor, was, now):
        raise Unproven(f"{name}: {flaw}. From the broken to the fixed: {change or 'no change'}.")
    clip = files.get(_CLIP + name)
    if clip and not _flaw(anchor, before.seen[_CLIP + name], after.seen[_CLIP + name]):
        return anchor.model_copy(update={"clip_blake3": clip.digest})
    return anchor


def enforce(
    holdings: Holdings, anchors: Iterable[Anchor], witness: Witness
) -> Generator[Batch, None, Enforcement]:
    result, files, placed = Enforcement(), dict[str, Specimen](), []
    for anchor in anchors:
        if evidence := _evidence(holdings, anchor):
            place, files[place] = evidence
            placed.append((place, anchor))
        elif holdings.workspace.all_samples or (anchor.clip_blake3 and holdings.clip_names):
            result.unprovable.append(f"{anchor.file}: what it was proved on is changed or gone")
        else:
            result.absent.append(f"{anchor.file}: not enforced, since its sample is not here")
    testimony = yield from witness.observe(files)
    for place, anchor in placed:
        if place in testimony.failed:
            result.unfinished.append(f"{place}: {testimony.failed[place]}")
        elif found := breaches(anchor, testimony.seen[place]):
            result.broken.append(f"{place}: {_listed(found)}{anchor.note and f' ({anchor.note})'}")
        else:
            result.held += 1
    return result


def _evidence(holdings: Holdings, anchor: Anchor) -> tuple[str, Specimen] | None:
    name = anchor.file
    if anchor.clip_blake3 and holdings.clip_digests.of.get(name) == anchor.clip_blake3:
        return _CLIP + name, holdings.clip(name)
    sample = holdings.sample(name)
    return (_SAMPLE + name, sample) if sample and sample.digest == anchor.sample_blake3 else None


def _flaw(anchor: Anchor, on_broken: Observation, on_fixed: Observation) -> str | None:
    if found := breaches(anchor, on_fixed):
        return f"the fixed build fails the anchor: it {_listed(found)}"
    if not breaches(anchor, on_broken):
        return "the broken build passes the anchor too"
    # A misspelt word would be absent for ever, and guard nothing.
    if idle := [f"'{word}'" for word in anchor.forbid if not _holds(on_broken, word)]:
        return f"the broken build never shows {_listed(idle)}"
    return None


def _holds(seen: Observation, word: str) -> bool:
    """A finding may be named with its kind or without, and a message with its numbers."""
    return any(
        {word, shape_of(word) if finding.kind.is_wording else word} & {finding.word, str(finding)}
        for finding in findings_in(seen)
    )


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(parts)
