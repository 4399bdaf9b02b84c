"""Checks that the baseline lists exactly the files that are here."""

from collections.abc import Iterator

from corpus_tasks.check.accepting import departures_from
from corpus_tasks.check.checks.context import CheckContext, judged, tally
from corpus_tasks.check.corpus_files import about
from corpus_tasks.check.parts import PartFiles
from corpus_tasks.messages import Message
from corpus_tasks.model.verdict import Check

_CURE = "Run `doit`, then `doit accept`, and read what that changes."


def baseline(context: CheckContext) -> Check:
    if context.accepted.is_empty:
        return judged("there is none", [Message("nothing has been accepted yet")], cure=_CURE)
    parts = [part for part in context.parts if part.is_expected()]
    findings = [line for part in parts for line in (*part.faults(), *_mismatches(part))]
    findings += departures_from(parts, context.observer.spec.build)
    if not any(part.keys() for part in parts):
        findings.append(Message("there is nothing to check: no clip, fixture or twin is here"))
    counts = {each.part.noun: len(each.accepted) for each in parts}
    unchecked = len(context.accepted.files) - sum(counts.values())
    return judged(
        tally(**counts),
        findings,
        cure=_CURE,
        notes=[Message(f"there is no reduced/, so this leaves out {tally(clip=unchecked)}")]
        * bool(unchecked),
    )


def _mismatches(part: PartFiles) -> Iterator[Message]:
    """Yield a line for each file that is not accepted, is absent, or has changed."""
    accepted, keys, what = part.accepted, part.keys(), part.keyed_on
    for name in sorted({*accepted, *keys}):
        if name not in accepted:
            yield about(name, Message("it has not been accepted"))
        elif not keys.get(name):
            yield about(name, Message(f"it is in the baseline, and its {what} is not here"))
        elif keys[name] != accepted[name].key:
            yield about(name, Message(f"its {what} has changed since it was accepted"))
