"""What all other checks rest on: the settings, the rules, and a build to test."""

from corpus_tasks.model.verdict import Check
from corpus_tasks.verdicts.checks.case import Case, judged, skipped, tally


def settings(case: Case) -> Check:
    workspace = case.workspace
    workspace.tidy()
    pin = workspace.builds.pin
    pinned = f", pinned at {pin.image.id[:19]}" if pin else ""
    return judged(f"the subject is {workspace.settings.subject.kind}{pinned}")


def rules(case: Case) -> Check:
    workspace = case.workspace
    resolved = workspace.rules
    if not workspace.rules_file.exists():
        return skipped("there is no rules file")
    unknown = (
        f"{name}: there is no fixture '{own.substitute.fixture}' to stand in for it"
        for name, own in sorted(resolved.by_sample.items())
        if own.substitute and own.substitute.fixture not in case.fixtures.known
    )
    return judged(
        f"rules for {tally(sample=len(resolved.by_sample))}",
        unknown,
        cure="`doit synth --list` shows the fixtures.",
        notes=resolved.absent,
    )


def build(case: Case) -> Check:
    return judged(case.witness.blueprint.build.described())
