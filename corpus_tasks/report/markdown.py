"""Writes a verdict as Markdown, for a CI job's summary page or a pull request."""

import re
from collections.abc import Iterator

from corpus_tasks.model.verdict import Check, Verdict
from corpus_tasks.report.verdict import abridged, conclusion
from corpus_tasks.report.words import printable

_MARKUP = re.compile(r"[\\`*_\[\]|~#!$@]|:(?=\S)|(?<=www)\.")
_COMMAND = re.compile(r"(?<!`)(`[ -_a-~]+`)(?!`)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "<br>"})


def markdown(verdict: Verdict) -> bytes:
    lines = [f"## corpus-tasks {verdict.task}", "", conclusion(verdict), ""]
    if verdict.build:
        lines += [f"Build: {_text(verdict.build)}", ""]
    lines += ["| Check | Outcome | |", "|---|---|---|"]
    for check in verdict.checks:
        outcome = f"**{check.outcome}**" if check.failed else check.outcome
        lines.append(f"| {check.name} | {outcome} | {_text(check.summary)} |")
    lines += (line for check in verdict.checks for line in _details(check))
    return "\n".join([*lines, ""]).encode()


def _details(check: Check) -> Iterator[str]:
    if items := [*abridged(check.findings), *(f"Note: {note}" for note in abridged(check.notes))]:
        yield from ("", f"### {check.name}", "")
        yield from (f"- {_text(item)}" for item in items)
    if check.cure:
        yield from ("", f"Cure: {_with_commands(check.cure)}")


def _with_commands(text: str) -> str:
    """Return the text escaped, except for what stands between backticks, which stays code."""
    pieces = _COMMAND.split(text)
    return "".join(piece if place % 2 else _text(piece) for place, piece in enumerate(pieces))


def _text(text: str) -> str:
    """Return the text escaped, so that names and messages are never read as markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
