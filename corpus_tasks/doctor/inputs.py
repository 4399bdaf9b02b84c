"""Checks what the user provides: the settings, the rules and the samples."""

import os

from corpus_tasks.doctor.context import CheckResult, DoctorContext
from corpus_tasks.messages import Message


def settings(context: DoctorContext) -> CheckResult:
    return CheckResult(f"the subject is {context.read_settings().subject.kind}")


def rules(context: DoctorContext) -> CheckResult:
    resolved = context.workspace.samples.rules
    return CheckResult(f"samples with rules: {len(resolved.by_sample):,}", notes=resolved.absent)


def samples(context: DoctorContext) -> CheckResult:
    full, names = context.workspace.layout.full, context.workspace.samples.all_names
    if full.is_symlink() and not full.exists():
        words = "full/ is a link to {target}, which is not there"
        return CheckResult.failing(Message(words, target=str(full.readlink())))
    if not names:
        return CheckResult("full/ holds none", skipped=True)
    unreadable = (name for name in names if not os.access(full / name, os.R_OK))
    return CheckResult(
        f"{len(names):,} in full/",
        [Message("full/{name} cannot be read", name=n) for n in unreadable],
    )
