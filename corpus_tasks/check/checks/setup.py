"""Checks what all other checks depend on: the settings, the rules, and a build to test."""

from corpus_tasks.check.checks.context import CheckContext, judged, skipped
from corpus_tasks.errors import public_errors
from corpus_tasks.messages import PrivateText
from corpus_tasks.model.verdict import Check


def settings(context: CheckContext) -> Check:
    workspace = context.workspace
    workspace.scratch.tidy()
    pin = workspace.builds.pin
    pinned = f", pinned at {pin.image.id[:19]}" if pin else ""
    return judged(f"the subject is {workspace.settings.subject.kind}{pinned}")


def rules(context: CheckContext) -> Check:
    workspace = context.workspace
    resolved = workspace.samples.rules
    if not workspace.rules_file.exists():
        return skipped("there is no rules file")
    for name in resolved.by_sample:
        context.rules_key(name)  # It refuses a substitute that is no fixture.
    notes = (PrivateText(each, instead="a rule is for no sample") for each in resolved.absent)
    return judged(f"samples with rules: {len(resolved.by_sample):,}", notes=notes)


def build(context: CheckContext) -> Check:
    with public_errors():
        return judged(context.observer.spec.build.described())
