"""Checks that the build under test does to the accepted files what the baseline says."""

from collections.abc import Iterator
from functools import partial

from corpus_tasks.check.accepting import departures_from
from corpus_tasks.check.baseline import as_side
from corpus_tasks.check.checks.confirming import confirm
from corpus_tasks.check.checks.context import CheckContext, judged, skipped, tally
from corpus_tasks.check.compare import compare
from corpus_tasks.check.corpus_files import about
from corpus_tasks.check.likeliest import note_changed
from corpus_tasks.check.observer import Observed, Watch
from corpus_tasks.check.parts import accepted_files
from corpus_tasks.check.policies import POLICIES, failing_part, strict
from corpus_tasks.check.public_runs import observe_publicly
from corpus_tasks.check.repeats import for_checking
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message, joined
from corpus_tasks.model.baseline import Accepted, Pinned
from corpus_tasks.model.comparison import Change, Comparison, Side
from corpus_tasks.model.differences import changes_between, difference
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import Repeats
from corpus_tasks.model.verdict import Check

_CURE = "Mend the build. If the change is meant, `doit accept` pins it."
_HUNG = Message("it hung twice, where the baseline finished")


def behaviour(context: CheckContext) -> Check:
    if not (files := _chosen_files(context)):
        return skipped("no file that is here has been accepted")
    accepted, classes = as_side(context.accepted), context.workspace.settings.check.classes
    observed = _observe(context, files, accepted, partial(_tell, context, accepted))
    context.not_reached = files.keys() - observed.seen.keys() - observed.failed.keys()
    refusal = context.observer.refusal(files, observed)
    if refusal and context.scope.samples:  # Such a build says nothing about one file.
        raise CorpusError(refusal)
    runs = observed.seen.items()
    context.seen = Pinned(
        build=context.observer.spec.build,
        files=tuple(Accepted.of(seen, file=n, key=accepted.digests[n]) for n, seen in runs),
    )
    context.comparison = comparison = compare(accepted, _tested(observed.seen), classes)
    note_changed(context.workspace, [observed.hung, *(each.files for each in comparison.decisions)])
    # A policy may count findings, so it takes the files that were left out for unchanged.
    assumed = {name: accepted.observations[name] for name in context.left_out}
    whole = compare(accepted, _tested(assumed | observed.seen), classes) if assumed else comparison
    faults = [*filter(None, [refusal]), *(about(name, _HUNG) for name in sorted(observed.hung))]
    unfinished = [about(n, why) for n, why in observed.failed.items() if n not in observed.hung]
    context.unwaived = judged("", faults, unfinished=unfinished)
    policy = context.policy_name
    notes = [] if POLICIES[policy] is strict else [*strict(comparison)]
    if context.confirm:
        notes += confirm(context, comparison)
    changed = sum(len(group.files) for group in comparison.decisions)
    ran = tally(file=len(files) - len(context.not_reached))
    return judged(
        f"{policy}: {changed:,} of {ran} changed from {accepted.label}",
        [*faults, *POLICIES[policy](whole)],
        cure="Mend the subject." if refusal else _CURE,
        notes=[*_remarks(context, comparison), *notes, *_rewordings(comparison)],
        unfinished=unfinished,
    )


def change_on(context: CheckContext) -> Change:
    """Return how the build departs from the baseline on the one file that the context names."""
    files, accepted = _chosen_files(context), as_side(context.accepted)
    observed = _observe(context, files, accepted)
    observed.require_complete("So it is not known whether it has changed.")
    [(name, now)] = observed.seen.items()
    change = _change(context, accepted.observations[name], now)
    if not change and (refusal := context.observer.refusal(files, observed)):
        raise CorpusError(refusal)
    return change


def _chosen_files(context: CheckContext) -> dict[str, HashedFile]:
    """Return the chosen files that are as they were accepted.

    The `baseline` check fails on any other. `--sample` leaves that check out, so then this raises.
    """
    files = accepted_files(context.parts, context.chosen)
    if context.scope.samples:
        gone = Message("it is not here as it was accepted. Run `doit`, then `doit accept`.")
        if lacking := [about(name, gone) for name in context.chosen if name not in files]:
            raise CorpusError(joined("\n", lacking))
        used = (part for part in context.parts if part.accepted.keys() & files.keys())
        for departure in departures_from(used, context.observer.spec.build):
            raise CorpusError(Message("the baseline cannot be used: {why}.", why=departure))
    return files


def _observe(
    context: CheckContext, files: dict[str, HashedFile], accepted: Side, watch: Watch | None = None
) -> Observed:
    def is_expected(name: str, seen: Observation) -> bool:
        before = accepted.observations[name]
        return not difference(before, seen) and (before.outputs is None or seen.outputs is not None)

    def repeats(name: str) -> Repeats:
        return for_checking(accepted.observations[name])

    return observe_publicly(context.observer, files, is_expected, repeats, watch)


def _tell(context: CheckContext, accepted: Side, name: str, observed: Observed) -> bool:
    """Tell of a file that fails the check whatever the others do, and return whether to stop."""
    fault = _HUNG if name in observed.hung else ""
    if seen := observed.seen.get(name):
        change = _change(context, accepted.observations[name], seen)
        fault = str(failing_part(context.policy_name, change))
    if fault:
        context.tell("behaviour", about(name, fault))
    return bool(fault) and context.scope.fail_fast


def _change(context: CheckContext, was: Observation, now: Observation) -> Change:
    return changes_between(was, now, context.workspace.settings.check.classes).decisions


def _tested(seen: dict[str, Observation]) -> Side:
    return Side("the build under test", seen)


def _remarks(context: CheckContext, comparison: Comparison) -> Iterator[Message]:
    accepted, spec = context.accepted.build, context.observer.spec
    if comparison.decisions and accepted and accepted.id == spec.build.id:
        yield Message(
            "the files that identify this build are the accepted ones. So "
            + ("" if spec.image else "something that it loads has changed, or ")
            + "it is flaky, which `doit accept` would measure, or its output is now read "
            "differently, by other settings or another version of corpus-tasks."
        )
    pinned = context.accepted.files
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
