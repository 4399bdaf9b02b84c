"""Puts the newest verdict of `check` and the newest run into words."""

from collections.abc import Iterator

from corpus_tasks.check.last_check import LastCheck
from corpus_tasks.messages import counted
from corpus_tasks.model.comparison import Comparison
from corpus_tasks.model.verdict import Outcome
from corpus_tasks.report.html.evidence import BaselineStatus
from corpus_tasks.report.html.groups import Item, RowGroup, Tone
from corpus_tasks.report.html.text_filter import TextFilter

Statement = tuple[Tone, str]


def of_check(standing: BaselineStatus, text_filter: TextFilter) -> Statement | None:
    """Return the newest verdict in a sentence, or else that one is due."""
    if not (check := standing.check):
        if standing.is_accepted:
            return "plain", "This build is the accepted one, and `doit check` has not run since"
        return ("warn", "`doit check` has not judged this build") if standing.has_baseline else None
    verdict, changed = check.verdict, _changed(check.comparison)
    on = f" on {text_filter.build(check.build)}" if check.build else ""
    files = f"{counted(changed, 'file')} changed"
    if failed := verdict.named(Outcome.FAIL):
        return "bad", f"The check failed{on}: {', '.join(failed)}" + f", with {files}" * bool(
            changed
        )
    if verdict.checks_failed:
        return "bad", f"The check could not tell{on}: {', '.join(verdict.checks_failed)}"
    if changed:
        return "warn", f"The check passed{on} under the {check.policy} policy, with {files}"
    return "good", f"The check passed{on}"


def of_run(standing: BaselineStatus) -> Iterator[Statement]:
    """Yield what the newest run says, while it is current."""
    if not (run := standing.run):
        return
    if changed := _changed(run):
        tone: Tone = "bad" if standing.run_regresses else "warn"
        yield tone, f"The newest run differs from the baseline on {counted(changed, 'file')}"
    elif run.compared:
        files = counted(run.compared, "file")
        yield "good", f"The newest run decides as the baseline does on {files}"
    if unfinished := len(run.incomplete):
        yield "bad", f"{counted(unfinished, 'file')} could not be compared"


def failures(standing: BaselineStatus, text_filter: TextFilter) -> Iterator[RowGroup]:
    """Yield a group for each check that did not pass, and one for the run's changed files."""
    if standing.check:
        yield from _failed_checks(standing.check, text_filter)
    groups = standing.run.decisions if standing.run else ()
    changed = [Item(text_filter.name(name)) for group in groups for name in group.files]
    title = f"{counted(len(changed), 'file')} on which the newest run differs from the baseline"
    advice = "The changes are below. `doit accept` pins them, if meant."
    yield RowGroup("bad" if standing.run_regresses else "warn", title, changed, advice)


def _failed_checks(last: LastCheck, text_filter: TextFilter) -> Iterator[RowGroup]:
    advice = f"From the check of {last.ended:%Y-%m-%d %H:%M} UTC. `doit check` judges again."
    for check in last.verdict.checks:
        if check.failed:
            how = "failed" if check.outcome is Outcome.FAIL else "could not tell"
            items = [Item(text_filter.sentence(line) or "(hidden)") for line in check.findings]
            yield RowGroup("bad", f"The check of {check.name} {how}", items, advice)


def _changed(comparison: Comparison | None) -> int:
    return sum(len(group.files) for group in comparison.decisions) if comparison else 0
