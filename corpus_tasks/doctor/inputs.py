"""Checks what the user provides: the settings, the rules and the samples."""

import os

from corpus_tasks.doctor.context import DoctorContext, Result
from corpus_tasks.messages import Message


def settings(context: DoctorContext) -> Result:
    return Result(f"the subject is {context.read_settings().subject.kind}")


def rules(context: DoctorContext) -> Result:
    resolved = context.workspace.samples.rules
    return Result(f"samples with rules: {len(resolved.by_sample):,}", notes=resolved.absent)


def samples(context: DoctorContext) -> Result:
    full, names = context.workspace.layout.full, context.workspace.samples.all_names
    if full.is_symlink() and not full.exists():
        words = "full/ is a link to {target}, which is not there"
        return Result.failing(Message(words, target=str(full.readlink())))
    if not names:
        return Result("full/ holds none", skipped=True)
    unreadable = (name for name in names if not os.access(full / name, os.R_OK))
    return Result(
        f"{len(names):,} in full/",
        [Message("full/{name} cannot be read", name=n) for n in unreadable],
    )
