"""Formats a verdict for the terminal: a line for each check, and what needs attention under it."""

from collections.abc import Iterator, Sequence

from corpus_tasks.model.verdict import Outcome, Verdict

_LINES_SHOWN = 20


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    width = max(len(check.name) for check in verdict.checks)
    labels = max(len(check.outcome) for check in verdict.checks)
    indent = " " * (labels + 2)
    for check in verdict.checks:
        label = check.outcome.upper() if check.failed else check.outcome
        yield f"{label:{labels}}  {check.name:{width}}  {check.summary}".rstrip()
        details = [
            *abridged(check.findings),
            *(f"note: {note}" for note in abridged(check.notes)),
            *([f"cure: {check.cure}"] if check.cure else []),
        ]
        yield from (indent + detail.replace("\n", f"\n{indent}  ") for detail in details)


def conclusion(verdict: Verdict) -> str:
    wordings = {
        Outcome.FAIL: "Failed",
        Outcome.COULD_NOT_TELL: "Could not tell",
        Outcome.SKIPPED: "Skipped",
    }
    lists = (
        f"{wording}: {', '.join(names)}."
        for outcome, wording in wordings.items()
        if (names := verdict.named(outcome))
    )
    caveat = [f"This was not a whole check: it left out {verdict.left_out}."] * bool(
        verdict.left_out
    )
    return " ".join([f"Verdict: {verdict.verdict}.", *lists, *caveat])


def abridged(lines: Sequence[str]) -> Sequence[str]:
    if (more := len(lines) - _LINES_SHOWN) <= 1:
        return lines
    return [*lines[:_LINES_SHOWN], f"and {more:,} more, which --json FILE lists"]
