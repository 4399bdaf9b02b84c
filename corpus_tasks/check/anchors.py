"""Proves a new regression anchor, and checks a build against the existing ones.

A proof holds only for the bytes that it was made on. So an anchor is enforced on the clip that told
the two builds apart, wherever that is now stored, and otherwise on its sample.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from corpus_tasks.check.claims import Claim, breaches, never_shown, same_claim_on
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.observer import Observer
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


def prove(corpus_files: CorpusFiles, claim: Claim, broken: Observer, fixed: Observer) -> Anchor:
    """Return the anchor for this claim, or raise `Unproven`."""
    name, classes = claim.file, corpus_files.workspace.settings.check.classes
    if not (sample := corpus_files.sample(name)):
        raise CorpusError(f"full/{name} is a link that leads nowhere. Mount its disk.")
    files = {_SAMPLE + name: sample}
    if name in corpus_files.clip_digests.of:
        files[_CLIP + name] = corpus_files.clip(name)
    repeats = for_anchors(corpus_files)
    before = _observe_for_proof(broken, files, "broken", repeats)
    after = _observe_for_proof(fixed, files, "fixed", repeats)
    was, now = before[_SAMPLE + name], after[_SAMPLE + name]
    expect, forbid, written = claim.drawn(was, now, classes)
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
    if flaw := _flaw(anchor, written, was, now, classes):
        change = changes_between(now, was, classes).decisions
        raise Unproven(f"{name}: {flaw}. From the fixed to the broken: {change or 'no change'}.")
    if clip := files.get(_CLIP + name):
        was, now = before[_CLIP + name], after[_CLIP + name]
        on_clip = same_claim_on(written, now)
        if not _flaw(anchor, on_clip, was, now, classes):
            return anchor.model_copy(update={"clip_blake3": clip.digest, "on_clip": on_clip})
    return anchor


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
    observed = observer.observe(files, lambda key, seen: not faults(key, seen), lambda _: repeats)
    for name, evidence in placed.items():
        place, note = evidence.place, evidence.anchor.note
        if why := observed.failed.get(name):
            result.unfinished.append(Message("{place}: {why}", place=place, why=why))
        elif found := faults(name, observed.seen[name]):
            remark = PrivateText(note and f" ({note})", instead="")
            what = joined(" and ", found)
            result.broken.append(
                Message("{place}: {what}{remark}", place=place, what=what, remark=remark)
            )
        else:
            result.held += 1
    return result


def _observe_for_proof(
    observer: Observer, files: dict[str, HashedFile], role: str, repeats: Repeats
) -> dict[str, Observation]:
    observed = observer.observe(files, lambda *_: False, lambda _: repeats)
    observed.require_complete("A run that does not finish proves nothing.")
    if refusal := observer.refusal(files, observed):
        raise Unproven(f"The {role} build: {refusal}")
    return observed.seen


def _evidence(corpus_files: CorpusFiles, anchor: Anchor) -> _Evidence | None:
    name, workspace = anchor.file, corpus_files.workspace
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
    if unmounted:
        why = "{name}: its sample is not in full/. Mount its disk. "
        why += "On a machine that has no samples, remove the empty full/."
        result.unfinished.append(Message(why, name=anchor.file))
    elif workspace.samples.all_names or (anchor.clip_blake3 and corpus_files.clip_names):
        why = "{name}: what it was proved on is changed or gone"
        result.unprovable.append(Message(why, name=anchor.file))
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
