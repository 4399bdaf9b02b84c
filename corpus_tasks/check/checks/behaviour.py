"""Checks that the build under test does to clips and fixtures what the baseline says."""

import os
from collections.abc import Iterator
from functools import partial

from corpus_tasks.check.accepting import as_side, departs_from
from corpus_tasks.check.baseline import side_of
from corpus_tasks.check.checks.context import CheckContext, judged, skipped, tally
from corpus_tasks.check.compare import compare
from corpus_tasks.check.corpus_files import about
from corpus_tasks.check.observer import Observed
from corpus_tasks.check.policies import POLICIES, strict
from corpus_tasks.check.repeats import for_checking
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Accepted, Pinned
from corpus_tasks.model.comparison import Change, Comparison, Side
from corpus_tasks.model.differences import changes_between, difference, findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import Repeats
from corpus_tasks.model.verdict import Check

_CURE = "Mend the build. If the change is meant, `doit accept` pins it."


def behaviour(context: CheckContext) -> Check:
    files = _accepted_files(context)
    if not files:
        return skipped("no file that is here has been accepted")
    accepted, settings = as_side(context.accepted), context.workspace.settings.check

    observed = _observe(context, files, accepted)
    refusal = context.observer.refusal(files, observed)
    runs = observed.seen.items()
    context.seen = Pinned(
        build=context.observer.spec.build,
        files=tuple(Accepted.of(seen, file=n, key=accepted.digests[n]) for n, seen in runs),
    )
    comparison = compare(accepted, Side("the build under test", observed.seen), settings.classes)
    context.comparison = comparison
    policy = context.policy or settings.policy
    hung = Message("it hung twice, where the baseline finished")
    faults = [*filter(None, [refusal]), *(about(name, hung) for name in sorted(observed.hung))]
    unfinished = [about(n, why) for n, why in observed.failed.items() if n not in observed.hung]
    context.unwaived = judged("", faults, unfinished=unfinished)
    notes = [] if POLICIES[policy] is strict else [*strict(comparison)]
    if context.confirm:
        notes += _confirm(context, comparison)
    changed = sum(len(group.files) for group in comparison.decisions)
    return judged(
        f"{policy}: {changed:,} of {tally(file=len(files))} changed from {accepted.label}",
        [*faults, *POLICIES[policy](comparison)],
        cure="Mend the subject." if refusal else _CURE,
        notes=[*_remarks(context, comparison), *notes, *_rewordings(comparison)],
        unfinished=unfinished,
    )


def change_on(context: CheckContext, typed: str) -> Change:
    """Return how the build departs from the baseline on one clip, or raise if it cannot be told."""
    accepted, workspace = side_of(context.accepted.clips), context.workspace
    name = workspace.samples.find(typed, [*accepted.observations])
    if not (files := context.clips_with({name: accepted.digests[name]})):
        raise CorpusError(f"{name}: its accepted clip is not here. Run `doit`, then `doit accept`.")
    if departure := departs_from(context.accepted.clips, context.observer.spec.build):
        raise CorpusError(f"the baseline cannot be used: {departure}.")
    observed = _observe(context, files, accepted)
    observed.require_complete("So it is not known whether it has changed.")
    was, now = accepted.observations[name], observed.seen[name]
    change = changes_between(was, now, workspace.settings.check.classes).decisions
    if not change and (refusal := context.observer.refusal(files, observed)):
        raise CorpusError(refusal)
    return change


def _observe(context: CheckContext, files: dict[str, HashedFile], accepted: Side) -> Observed:
    def repeats(name: str) -> Repeats:
        return for_checking(accepted.observations[name])

    return context.observer.observe(files, partial(_is_expected, accepted), repeats)


def _is_expected(accepted: Side, name: str, seen: Observation) -> bool:
    before = accepted.observations[name]
    return not difference(before, seen) and (before.outputs is None or seen.outputs is not None)


def _accepted_files(context: CheckContext) -> dict[str, HashedFile]:
    """Return the accepted files that are unchanged. The `baseline` check fails on any other."""
    pinned, known = context.accepted, context.fixtures
    fixtures = context.build_fixtures(
        entry.file
        for entry in pinned.fixtures.files
        if entry.file in known.known and known.recipe_key(entry.file) == entry.key
    )
    clips = pinned.clips.files if os.path.lexists(context.workspace.layout.reduced) else ()
    return context.clips_with({entry.file: entry.key for entry in clips}) | fixtures


def _confirm(context: CheckContext, comparison: Comparison) -> list[Message]:
    """Return what the build does to the samples of the clips that changed. It waives nothing."""
    changes = {name: group.change for group in comparison.decisions for name in group.files}
    changes = {name: change for name, change in changes.items() if name in context.clip_digests.of}
    entries = (
        {entry.file: entry for entry in context.full_catalog.files} if context.full_catalog else {}
    )
    samples = {
        f"full/{name}": sample
        for name in changes.keys() & entries.keys()
        if (sample := context.sample(name)) and sample.digest == entries[name].blake3
    }
    observed = context.observer.observe(samples, lambda *_: True)
    notes, classes = [], context.workspace.settings.check.classes
    for name, change in changes.items():
        if not (seen := observed.seen.get(f"full/{name}")):
            why = observed.failed.get(f"full/{name}", Message("its catalogued sample is not here"))
            notes.append(about(name, Message("not confirmed: {why}", why=why)))
            continue
        own = changes_between(entries[name], seen, classes).decisions
        # The sample's findings now are what counts, since this same build may have catalogued it.
        now = findings_in(seen, classes)
        if {*change.gained} <= now and now.isdisjoint(change.lost) and _outputs_too(change, own):
            notes.append(about(name, Message("confirmed on its full sample")))
        else:
            what = str(own) if own else Message("is as it was")
            notes.append(
                about(name, Message("only its clip changes so; its sample {what}", what=what))
            )
    return notes


def _outputs_too(on_clip: Change, on_sample: Change) -> bool:
    """Return whether one of the outputs' facts that changed on the clip changed on the sample."""
    facts = [{(each.file, each.fact) for each in change.outputs} for change in (on_clip, on_sample)]
    return not facts[0] or not facts[0].isdisjoint(facts[1])


def _remarks(context: CheckContext, comparison: Comparison) -> Iterator[Message]:
    accepted, spec = context.accepted.clips.build, context.observer.spec
    if comparison.decisions and accepted and accepted.id == spec.build.id:
        yield Message(
            "the files that identify this build are the accepted ones. So "
            + ("" if spec.image else "something that it loads has changed, or ")
            + "it is flaky, which `doit accept` would measure, or its output is now read "
            "differently, by other settings or another version of corpus-tasks."
        )
    pinned = (*context.accepted.clips.files, *context.accepted.fixtures.files)
    if spec.records_outputs and (count := sum(entry.outputs is None for entry in pinned)):
        yield Message(
            f"outputs are not pinned until the next `doit accept`, for {tally(file=count)}: "
            "an earlier version of corpus-tasks accepted them."
        )


def _rewordings(comparison: Comparison) -> Iterator[Message]:
    for group in comparison.wording:
        first, *others = group.files
        alike = f", as do those of {tally(**{'other file': len(others)})}" if others else ""
        yield about(
            first,
            Message(f"its messages differ harmlessly{alike}: {{change}}", change=str(group.change)),
        )
