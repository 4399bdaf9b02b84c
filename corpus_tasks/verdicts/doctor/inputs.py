"""What the user provides: settings, rules and samples."""

import os

from corpus_tasks.messages import Message
from corpus_tasks.verdicts.doctor.patient import Patient, Result


def settings(patient: Patient) -> Result:
    return Result(f"the subject is {patient.read_settings().subject.kind}")


def rules(patient: Patient) -> Result:
    resolved = patient.workspace.rules
    return Result(f"samples with rules: {len(resolved.by_sample):,}", notes=resolved.absent)


def samples(patient: Patient) -> Result:
    full, names = patient.workspace.layout.full, patient.workspace.all_samples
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
