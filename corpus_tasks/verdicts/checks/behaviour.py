"""Whether the build under test does to clips and fixtures what the baseline says."""

import os
from collections.abc import Generator, Iterator

from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Accepted, Pinned
from corpus_tasks.model.comparison import Change, Comparison, Side
from corpus_tasks.model.differences import behave_alike, changes_between, findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.lab import Specimen
from corpus_tasks.verdicts.accepting import as_side
from corpus_tasks.verdicts.checks.case import Case, Checking, judged, skipped, tally
from corpus_tasks.verdicts.compare import compare
from corpus_tasks.verdicts.holdings import about
from corpus_tasks.verdicts.policies import POLICIES, strict

_CURE = "Mend the build. If the change is meant, `doit accept` pins it."


def behaviour(case: Case) -> Checking:
    files = yield from _accepted_files(case)
    if not files:
        return skipped("no file that is here has been accepted")
    accepted, settings = as_side(case.accepted), case.workspace.settings.check

    def is_expected(name: str, seen: Observation) -> bool:
        before = accepted.observations[name]
        return behave_alike(before, seen) and (before.outputs is None or seen.outputs is not None)

    testimony = yield from case.witness.observe(files, is_expected)
    refusal = yield from case.witness.refusal(files, testimony)
    observed = testimony.seen.items()
    case.seen = Pinned(
        build=case.witness.blueprint.build,
        files=tuple(Accepted.of(seen, file=n, key=accepted.digests[n]) for n, seen in observed),
    )
    comparison = compare(accepted, Side("the build under test", testimony.seen), settings.classes)
    policy = case.policy or settings.policy
    hung = Message("it hung twice, where the baseline finished")
    faults = [*filter(None, [refusal]), *(about(name, hung) for name in sorted(testimony.hung))]
    unfinished = [about(n, why) for n, why in testimony.failed.items() if n not in testimony.hung]
    case.unwaived = judged("", faults, unfinished=unfinished)
    notes = [] if POLICIES[policy] is strict else [*strict(comparison)]
    if case.confirm:
        notes += yield from _confirm(case, comparison)
    changed = sum(len(group.files) for group in comparison.decisions)
    return judged(
        f"{policy}: {changed:,} of {tally(file=len(files))} changed from {accepted.label}",
        [*faults, *POLICIES[policy](comparison)],
        cure="Mend the subject." if refusal else _CURE,
        notes=[*_remarks(case, comparison), *notes, *_rewordings(comparison)],
        unfinished=unfinished,
    )


def _accepted_files(case: Case) -> Generator[Batch, None, dict[str, Specimen]]:
    """Return the very files that were accepted. The `baseline` check fails on any that is not."""
    pinned, known = case.accepted, case.fixtures
    fixtures = yield from case.build_fixtures(
        entry.file
        for entry in pinned.fixtures.files
        if entry.file in known.known and known.recipe_key(entry.file) == entry.key
    )
    clips = pinned.clips.files if os.path.lexists(case.workspace.layout.reduced) else ()
    return case.clips_with({entry.file: entry.key for entry in clips}) | fixtures


def _confirm(case: Case, comparison: Comparison) -> Generator[Batch, None, list[Message]]:
    """Return what the build does to the samples of the clips that changed. It waives nothing."""
    changes = {name: group.change for group in comparison.decisions for name in group.files}
    changes = {name: change for name, change in changes.items() if name in case.clip_digests.of}
    entries = {entry.file: entry for entry in case.full_catalog.files} if case.full_catalog else {}
    samples = {
        f"full/{name}": sample
        for name in changes.keys() & entries.keys()
        if (sample := case.sample(name)) and sample.digest == entries[name].blake3
    }
    testimony = yield from case.witness.observe(samples, lambda *_: True)
    notes, classes = [], case.workspace.settings.check.classes
    for name, change in changes.items():
        if not (seen := testimony.seen.get(f"full/{name}")):
            why = testimony.failed.get(f"full/{name}", Message("its catalogued sample is not here"))
            notes.append(about(name, Message("not confirmed: {why}", why=why)))
            continue
        own = changes_between(entries[name], seen, classes).decisions
        # What the sample does now is what counts: its catalog may be by this very build.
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


def _remarks(case: Case, comparison: Comparison) -> Iterator[Message]:
    accepted, blueprint = case.accepted.clips.build, case.witness.blueprint
    if comparison.decisions and accepted and accepted.id == blueprint.build.id:
        yield Message(
            "the files that identify this build are the accepted ones. So "
            + ("" if blueprint.image else "something that it loads has changed, or ")
            + "it is flaky, or its output is now read differently, by other settings or another "
            "version of corpus-tasks."
        )
    pinned = (*case.accepted.clips.files, *case.accepted.fixtures.files)
    if blueprint.records_outputs and (count := sum(entry.outputs is None for entry in pinned)):
        yield Message(
            f"outputs are not pinned until the next `doit accept`, for {tally(file=count)}: "
            "an earlier version of corpus-tasks accepted them."
        )


def _rewordings(comparison: Comparison) -> Iterator[Message]:
    for group in comparison.wording:
        first, *others = group.files
        alike = f", as are those of {tally(**{'other file': len(others)})}" if others else ""
        yield about(
            first,
            Message(f"its messages are reworded{alike}: {{change}}", change=str(group.change)),
        )
