"""Whether the build under test does to clips and fixtures what the baseline says."""

from collections.abc import Generator, Iterator

from corpus_tasks.corpus.jobs import Batch
from corpus_tasks.model.comparison import Comparison, Side
from corpus_tasks.subjects.lab import Specimen
from corpus_tasks.verdicts.accepting import as_side
from corpus_tasks.verdicts.checks.case import Case, Checking, judged, skipped, tally
from corpus_tasks.verdicts.compare import change_between, compare, decisions_in
from corpus_tasks.verdicts.policies import POLICIES, strict


def behaviour(case: Case) -> Checking:
    files = yield from _accepted_files(case)
    if not files:
        return skipped("no file that is here has been accepted")
    testimony = yield from case.witness.observe(files)
    accepted = as_side(case.baselines.current)
    comparison = compare(accepted, Side("the build under test", testimony.seen))
    policy = case.policy or case.workspace.settings.check.policy
    findings = [*POLICIES[policy](comparison)]
    notes = [] if POLICIES[policy] is strict else [*strict(comparison)]
    hangs = [f"{name}: it hung twice, where the baseline finished" for name in testimony.hung]
    if case.confirm:
        notes += yield from _confirm(case, comparison)
    changed = sum(len(group.files) for group in comparison.decisions)
    return judged(
        f"{policy}: {changed:,} of {tally(file=len(files))} changed from {accepted.label}",
        findings + sorted(hangs),
        cure="Mend the build. If the change is meant, `doit accept` pins it.",
        notes=[*_cause(case, comparison), *notes, *_rewordings(comparison)],
        unfinished=(
            f"{name}: {why}" for name, why in testimony.failed.items() if name not in testimony.hung
        ),
    )


def _accepted_files(case: Case) -> Generator[Batch, None, dict[str, Specimen]]:
    """Only what is as it was accepted can be compared. The `baseline` check fails on the rest."""
    pinned, digests, known = case.baselines.current, case.clip_digests.of, case.fixtures
    clips = (entry.file for entry in pinned.clips.files if digests.get(entry.file) == entry.key)
    fixtures = yield from case.build_fixtures(
        entry.file
        for entry in pinned.fixtures.files
        if entry.file in known.known and known.recipe_key(entry.file) == entry.key
    )
    return {name: case.clip(name) for name in clips} | fixtures


def _confirm(case: Case, comparison: Comparison) -> Generator[Batch, None, list[str]]:
    """What the build does to the samples of the clips that changed. It waives nothing."""
    changes = {name: group.change for group in comparison.decisions for name in group.files}
    changes = {name: change for name, change in changes.items() if name in case.clip_digests.of}
    entries = {entry.file: entry for entry in case.full_catalog.files} if case.full_catalog else {}
    samples = {
        f"full/{name}": sample
        for name in changes.keys() & entries.keys()
        if (sample := case.sample(name)) and sample.digest == entries[name].blake3
    }
    testimony = yield from case.witness.observe(samples)
    notes = []
    for name, change in changes.items():
        if not (seen := testimony.seen.get(f"full/{name}")):
            why = testimony.failed.get(f"full/{name}", "its catalogued sample is not here")
            notes.append(f"{name}: not confirmed: {why}")
        # What the sample does now is what counts: its catalog may be by this very build.
        elif {*change.gained} <= (now := decisions_in(seen)) and now.isdisjoint(change.lost):
            notes.append(f"{name}: confirmed on its full sample")
        else:
            own = change_between(decisions_in(entries[name]), now)
            notes.append(f"{name}: only its clip changes so; its sample {own or 'is as it was'}")
    return notes


def _cause(case: Case, comparison: Comparison) -> Iterator[str]:
    accepted = case.baselines.clips.build
    if comparison.decisions and accepted and accepted.id == case.witness.blueprint.build.id:
        yield (
            "this is the build that was accepted. So it is flaky, or its output is now read "
            "differently, by other patterns or another version of corpus-tasks."
        )


def _rewordings(comparison: Comparison) -> Iterator[str]:
    for group in comparison.wording:
        yield from (f"{name}: reworded: {group.change}" for name in group.files)
