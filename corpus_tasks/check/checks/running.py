"""The checks in their order, and the loop that gives each an outcome whatever happens."""

from collections.abc import Callable
from dataclasses import dataclass

from corpus_tasks.check.checks import behaviour, catalogs, proofs, setup
from corpus_tasks.check.checks.acceptance import baseline
from corpus_tasks.check.checks.context import CheckContext, judged, skipped
from corpus_tasks.errors import BadFile, CorpusError, Stopped, StoreDamaged, WrongCall, explained
from corpus_tasks.model.verdict import Check, Verdict


@dataclass(frozen=True, slots=True)
class _Line:
    name: str
    run: Callable[[CheckContext], Check]
    needs: tuple[str, ...] = ()  # if one of these failed, it is skipped: the verdict is in already


_VALID = ("settings", "rules")
_RUNNABLE = (*_VALID, "build")

CHECKS = (
    _Line("settings", setup.settings),
    _Line("rules", setup.rules, ("settings",)),
    _Line("catalog", catalogs.catalog, _VALID),
    _Line("clips", catalogs.clips, _VALID),
    _Line("coverage", catalogs.coverage, _VALID),
    _Line("snapshot", proofs.snapshot, ("settings",)),
    _Line("build", setup.build, ("settings",)),
    _Line("baseline", baseline, _RUNNABLE),
    _Line("fixtures", proofs.fixtures, _RUNNABLE),
    _Line("anchors", proofs.anchors, _RUNNABLE),
    _Line("behaviour", behaviour.behaviour, _RUNNABLE),
)


def run_checks(context: CheckContext) -> Verdict:
    done: dict[str, Check] = {}
    for line in CHECKS:
        if failed := next((name for name in line.needs if done[name].failed), None):
            check = skipped(f"not run, since `{failed}` did not pass")
        else:
            check = _attempt(line, context)
        done[line.name] = check.model_copy(update={"name": line.name})
    known = not (done["settings"].failed or done["build"].failed)
    return Verdict.of("check", done.values(), context.observer.spec.build.label if known else "")


def _attempt(line: _Line, context: CheckContext) -> Check:
    try:
        return line.run(context)
    except (WrongCall, Stopped, StoreDamaged):
        raise
    except BadFile as error:
        return judged("a file cannot be used as it is", [explained(error)])
    except (CorpusError, OSError) as error:
        return judged("the work could not be done", unfinished=[explained(error)])
