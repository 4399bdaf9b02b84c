"""Lists the checks in their order, and runs them so that an error becomes an outcome."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from corpus_tasks.check.checks import behaviour, catalogs, proofs, setup
from corpus_tasks.check.checks.acceptance import baseline
from corpus_tasks.check.checks.context import CheckContext, judged, skipped, tally
from corpus_tasks.errors import BadFile, CorpusError, Stopped, StoreDamaged, WrongCall, explained
from corpus_tasks.model.verdict import Check, Outcome, Verdict


@dataclass(frozen=True, slots=True)
class _NamedCheck:
    name: str
    run: Callable[[CheckContext], Check]
    needs: tuple[str, ...] = ()  # it is skipped if one of these checks has already failed
    is_of_workspace: bool = False  # it says nothing of the build, so `--sample` leaves it out
    runs_last: bool = False  # so that `behaviour` decides in which order the files are run


_VALID = ("settings", "rules")
_RUNNABLE = (*_VALID, "build")

CHECKS = (
    _NamedCheck("settings", setup.settings),
    _NamedCheck("rules", setup.rules, ("settings",)),
    _NamedCheck("catalog", catalogs.catalog, _VALID, is_of_workspace=True),
    _NamedCheck("clips", catalogs.clips, _VALID, is_of_workspace=True),
    _NamedCheck("coverage", catalogs.coverage, _VALID, is_of_workspace=True),
    _NamedCheck("snapshot", proofs.snapshot, ("settings",), is_of_workspace=True),
    _NamedCheck("build", setup.build, ("settings",)),
    _NamedCheck("baseline", baseline, _RUNNABLE, is_of_workspace=True),
    _NamedCheck("fixtures", proofs.fixtures, _RUNNABLE, runs_last=True),
    _NamedCheck("anchors", proofs.anchors, _RUNNABLE, runs_last=True),
    _NamedCheck("behaviour", behaviour.behaviour, _RUNNABLE),
)


def run_checks(context: CheckContext) -> Verdict:
    done, left_out = dict[str, Check](), list[str]()
    for each in sorted(CHECKS, key=lambda each: each.runs_last):
        if failed := next((name for name in each.needs if done[name].failed), None):
            check = skipped(f"not run, since `{failed}` did not pass")
        elif why := _why_left_out(each, context, done):
            check = skipped(why)
            left_out.append(each.name)
        else:
            check = _attempt(each, context)
        for finding in check.findings if check.outcome is Outcome.FAIL else ():
            context.tell(each.name, finding)
        done[each.name] = check.model_copy(update={"name": each.name})
    known = done["build"].outcome is Outcome.PASS
    return Verdict.of(
        "check",
        (done[each.name] for each in CHECKS),
        context.observer.spec.build.label if known else "",
        _in_words(context, left_out),
    )


def _why_left_out(check: _NamedCheck, context: CheckContext, done: Mapping[str, Check]) -> str:
    outcomes = {each.outcome for each in done.values()}
    if context.scope.fail_fast and Outcome.FAIL in outcomes:
        return "left out by --fail-fast"
    if context.scope.samples and (check.is_of_workspace or Outcome.COULD_NOT_TELL in outcomes):
        return "left out by --sample"
    return ""


def _attempt(check: _NamedCheck, context: CheckContext) -> Check:
    try:
        return check.run(context)
    except (WrongCall, Stopped, StoreDamaged):
        raise
    except (CorpusError, OSError) as error:
        # With `--sample`, a failure must mean that the build is at fault.
        if isinstance(error, BadFile) and not context.scope.samples:
            return judged("a file cannot be used as it is", [explained(error)])
        return judged("the work could not be done", unfinished=[explained(error)])


def _in_words(context: CheckContext, checks: list[str]) -> str:
    """Return what was left out, or an empty string if the check was whole."""
    said = [f"the check{'s' * (len(checks) > 1)} {', '.join(checks)}"] * bool(checks)
    if names := context.left_out:
        counts = {each.part.noun: len(names & each.accepted.keys()) for each in context.parts}
        said.insert(0, tally(**counts))
    return ", and ".join(said)
