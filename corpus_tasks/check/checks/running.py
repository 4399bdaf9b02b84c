"""Lists the checks in their order, and runs them so that an error becomes an outcome."""

from collections.abc import Callable
from dataclasses import dataclass

from corpus_tasks.check.checks import behaviour, catalogs, proofs, setup
from corpus_tasks.check.checks.acceptance import baseline
from corpus_tasks.check.checks.context import CheckContext, judged, skipped
from corpus_tasks.errors import BadFile, CorpusError, Stopped, StoreDamaged, WrongCall, explained
from corpus_tasks.model.verdict import Check, Verdict


@dataclass(frozen=True, slots=True)
class _NamedCheck:
    name: str
    run: Callable[[CheckContext], Check]
    needs: tuple[str, ...] = ()  # it is skipped if one of these checks has already failed


_VALID = ("settings", "rules")
_RUNNABLE = (*_VALID, "build")

CHECKS = (
    _NamedCheck("settings", setup.settings),
    _NamedCheck("rules", setup.rules, ("settings",)),
    _NamedCheck("catalog", catalogs.catalog, _VALID),
    _NamedCheck("clips", catalogs.clips, _VALID),
    _NamedCheck("coverage", catalogs.coverage, _VALID),
    _NamedCheck("snapshot", proofs.snapshot, ("settings",)),
    _NamedCheck("build", setup.build, ("settings",)),
    _NamedCheck("baseline", baseline, _RUNNABLE),
    _NamedCheck("fixtures", proofs.fixtures, _RUNNABLE),
    _NamedCheck("anchors", proofs.anchors, _RUNNABLE),
    _NamedCheck("behaviour", behaviour.behaviour, _RUNNABLE),
)


def run_checks(context: CheckContext) -> Verdict:
    done: dict[str, Check] = {}
    for each in CHECKS:
        if failed := next((name for name in each.needs if done[name].failed), None):
            check = skipped(f"not run, since `{failed}` did not pass")
        else:
            check = _attempt(each, context)
        done[each.name] = check.model_copy(update={"name": each.name})
    known = not (done["settings"].failed or done["build"].failed)
    return Verdict.of("check", done.values(), context.observer.spec.build.label if known else "")


def _attempt(check: _NamedCheck, context: CheckContext) -> Check:
    try:
        return check.run(context)
    except (WrongCall, Stopped, StoreDamaged):
        raise
    except BadFile as error:
        return judged("a file cannot be used as it is", [explained(error)])
    except (CorpusError, OSError) as error:
        return judged("the work could not be done", unfinished=[explained(error)])
