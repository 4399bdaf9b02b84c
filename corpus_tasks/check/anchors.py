"""Proves a new regression anchor, and checks a build against the existing ones.

A proof holds only for the bytes that it was made on. So an anchor is enforced on the clip that told
the two builds apart, wherever that is now stored, and otherwise on its sample. If the sample's
twin tells them apart too, that gets an anchor of its own, which is made from the twin's runs alone.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from corpus_tasks.check.claims import (
    Claim,
    as_shown_by,
    as_written_by,
    breaches,
    never_shown,
    same_claim_on,
)
from corpus_tasks.check.corpus_files import TWIN, CorpusFiles, about
from corpus_tasks.check.observer import Observer
from corpus_tasks.check.public_runs import observe_publicly
from corpus_tasks.check.repeats import for_anchors
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.stat_index import DANGLING
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message, PrivateText, joined
from corpus_tasks.model.baseline import Anchor, OutputClaim
from corpus_tasks.model.differences import Classes, changes_between
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import ONCE, Repeats

_SAMPLE, _CLIP = "full/", "reduced/"


class Unproven(CorpusError):
    """The sample does not tell the two builds apart in the way that was claimed."""


@dataclass(slots=True)
class Enforcement:
    """How a build fared against the anchors: how many held, and why the others did not."""

    held: int = 0
    broken: list[Message] = field(default_factory=list)
    unprovable: list[Message] = field(default_factory=list)  # what they were proved on is gone
    unfinished: list[Message] = field(default_factory=list)  # a run or a mount failed: no pass
    absent: list[Message] = field(default_factory=list)  # this machine has no samples at all


@dataclass(frozen=True, slots=True)
class _Evidence:
    """The file on which an anchor is enforced."""

    anchor: Anchor
    place: Message
    file: HashedFile
    written: OutputClaim | None


def prove(
    corpus_files: CorpusFiles, claim: Claim, broken: Observer, fixed: Observer
) -> list[Anchor]:
    """Return the anchor for this claim, and any on the sample's twin, or raise `Unproven`."""
    name, classes = claim.file, corpus_files.workspace.settings.check.classes
    files = _files_for_proof(corpus_files, name)
    (own, sample), *stand_ins = files.items()
    repeats = for_anchors(corpus_files)
    before = _observe_for_proof(broken, files, "broken", repeats)
    after = _observe_for_proof(fixed, files, "fixed", repeats)
    expect, forbid, written = claim.drawn(before[own], after[own], classes)
    anchor = Anchor(
        file=name,
        expect=tuple(expect),
        forbid=tuple(forbid),
        on_sample=written,
        sample_blake3=sample.digest,
        broken=broken.spec.build.label,
        fixed=fixed.spec.build.label,
        note=claim.note,
    )
    if flaw := _flaw(anchor, written, before[own], after[own], classes):
        change = changes_between(after[own], before[own], classes).decisions
        raise Unproven(f"{name}: {flaw}. From the fixed to the broken: {change or 'no change'}.")
    public = []
    for place, file in stand_ins:
        was, now = before[place], after[place]
        on_file = same_claim_on(written, now)
        if _flaw(anchor, on_file, was, now, classes):
            continue
        if place.startswith(TWIN):
            public.append(_on_twin(anchor, file, on_file, was, now, classes))
            anchor = anchor.model_copy(update={"twin": file.name})
        else:
            anchor = anchor.model_copy(update={"clip_blake3": file.digest, "on_clip": on_file})
    return [anchor, *public]


def twin_anchors_of(anchor: Anchor, anchors: Sequence[Anchor]) -> list[Anchor]:
    """Return those of these anchors that were proved on its twin together with it."""
    proof = (anchor.twin and TWIN + anchor.twin, anchor.broken, anchor.fixed)
    return [each for each in anchors if (each.file, each.broken, each.fixed) == proof]


def enforce(
    corpus_files: CorpusFiles, anchors: Sequence[Anchor], observer: Observer
) -> Enforcement:
    """Return how the build fares against these anchors."""
    result, classes = Enforcement(), corpus_files.workspace.settings.check.classes
    placed: dict[str, _Evidence] = {}
    for anchor in anchors:
        if evidence := _evidence(corpus_files, anchor):
            # Several anchors may have the same file name, each on other bytes.
            number = sum(other.place == evidence.place for other in placed.values())
            key = Message("{place} ({number})", place=evidence.place, number=number + 1)
            placed[key if number else evidence.place] = evidence
        else:
            _record_missing_file(corpus_files, anchor, result)

    def faults(key: str, seen: Observation) -> list[Message]:
        return breaches(placed[key].anchor, placed[key].written, seen, classes)

    files = {key: evidence.file for key, evidence in placed.items()}
    repeats = for_anchors(corpus_files) if files else ONCE
    observed = observe_publicly(
        observer, files, lambda key, seen: not faults(key, seen), lambda _: repeats
    )
    for name, evidence in placed.items():
        place, note = evidence.place, evidence.anchor.note
        if why := observed.failed.get(name):
            result.unfinished.append(about(place, why))
        elif found := faults(name, observed.seen[name]):
            remark = PrivateText(note and f" ({note})", instead="")
            what = joined(" and ", found)
            result.broken.append(about(place, joined("", [what, remark])))
        else:
            result.held += 1
    return result


def _files_for_proof(corpus_files: CorpusFiles, name: str) -> dict[str, HashedFile]:
    """Return the file that was named, and then its clip and its twin, each by its place."""
    if name in corpus_files.twins:
        return {name: corpus_files.twins[name]}
    if not (sample := corpus_files.sample(name)):
        raise CorpusError(f"full/{name} is a link that leads nowhere. Mount its disk.")
    files = {_SAMPLE + name: sample}
    if name in corpus_files.clip_digests.of:
        files[_CLIP + name] = corpus_files.clip(name)
    entries = corpus_files.clip_catalog.files if corpus_files.clip_catalog else ()
    if twin := corpus_files.twin_folder.by_sample(entries).get(name):
        files[TWIN + twin.name] = twin
    return files


def _on_twin(
    anchor: Anchor,
    twin: HashedFile,
    written: OutputClaim | None,
    on_broken: Observation,
    on_fixed: Observation,
    classes: Classes,
) -> Anchor:
    """Return the same claim about a twin, in no words but those of the runs on that twin."""
    return Anchor(
        file=TWIN + twin.name,
        expect=as_shown_by(anchor.expect, on_fixed, classes),
        forbid=as_shown_by(anchor.forbid, on_broken, classes),
        on_sample=as_written_by(written, on_broken),
        sample_blake3=twin.digest,
        broken=anchor.broken,
        fixed=anchor.fixed,
    )


def _observe_for_proof(
    observer: Observer, files: dict[str, HashedFile], role: str, repeats: Repeats
) -> dict[str, Observation]:
    observed = observe_publicly(observer, files, lambda *_: False, lambda _: repeats)
    observed.require_complete("A run that does not finish proves nothing.")
    if refusal := observer.refusal(files, observed):
        raise Unproven(f"The {role} build: {refusal}")
    return observed.seen


def _evidence(corpus_files: CorpusFiles, anchor: Anchor) -> _Evidence | None:
    name, workspace = anchor.file, corpus_files.workspace
    if name.startswith(TWIN):
        twin = corpus_files.twins.get(name)
        if not (twin and twin.digest == anchor.sample_blake3):
            return None
        return _Evidence(anchor, Message(name), twin, anchor.on_sample)
    if anchor.clip_blake3 and (
        clip := corpus_files.clips_with({name: anchor.clip_blake3}).get(name)
    ):
        return _Evidence(anchor, Message(_CLIP + "{name}", name=name), clip, anchor.on_clip)
    sample = corpus_files.sample(name)
    if not (sample and sample.digest == anchor.sample_blake3):
        digests = workspace.samples.digests.of
        name = min((each for each in digests if digests[each] == anchor.sample_blake3), default="")
        sample = workspace.samples.file(name) if name else None
    place = Message(_SAMPLE + "{name}", name=name)
    return _Evidence(anchor, place, sample, anchor.on_sample) if sample else None


def _record_missing_file(corpus_files: CorpusFiles, anchor: Anchor, result: Enforcement) -> None:
    """Record why an anchor has nothing to be enforced on."""
    workspace, full = corpus_files.workspace, corpus_files.workspace.layout.full
    files = workspace.file_cache.stats.tree(full).files
    parts = ["/".join(anchor.file.split("/")[: n + 1]) for n in range(anchor.file.count("/") + 1)]
    # A failed mount leaves a link that leads nowhere, or an empty folder.
    unmounted = any(files.get(part) == DANGLING for part in parts) or (
        os.path.lexists(full) and not workspace.samples.all_names
    )
    is_twin = anchor.file.startswith(TWIN)
    if unmounted and not is_twin:
        why = "{name}: its sample is not in full/. Mount its disk. "
        why += "On a machine that has no samples, remove the empty full/."
        result.unfinished.append(Message(why, name=anchor.file))
    elif is_twin or workspace.samples.all_names or (anchor.clip_blake3 and corpus_files.clip_names):
        gone = Message("what it was proved on is changed or gone")
        result.unprovable.append(about(anchor.file, gone))
    else:
        why = "{name}: not enforced, since its sample is not here"
        result.absent.append(Message(why, name=anchor.file))


def _flaw(
    anchor: Anchor,
    written: OutputClaim | None,
    on_broken: Observation,
    on_fixed: Observation,
    classes: Classes,
) -> str | None:
    """Return why the anchor does not tell the two builds apart, or None if it does."""
    if found := breaches(anchor, written, on_fixed, classes):
        return f"the fixed build fails the anchor: it {' and '.join(found)}"
    if not breaches(anchor, written, on_broken, classes):
        return "the broken build passes the anchor too"
    # A misspelt word would be absent for ever, and guard nothing.
    if unseen := [f"'{word}'" for word in never_shown(anchor, on_broken, classes)]:
        return f"the broken build never shows {' and '.join(unseen)}"
    return None
