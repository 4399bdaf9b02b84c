"""What the user provides: settings, rules and samples."""

import os

from corpus_tasks.verdicts.doctor.patient import Patient, Result


def settings(patient: Patient) -> Result:
    return Result(f"the subject is {patient.read_settings().subject.kind}")


def rules(patient: Patient) -> Result:
    resolved = patient.workspace.rules
    return Result(f"samples with rules: {len(resolved.by_sample):,}", notes=resolved.absent)


def samples(patient: Patient) -> Result:
    full, names = patient.workspace.layout.full, patient.workspace.all_samples
    if full.is_symlink() and not full.exists():
        return Result.failing(f"full/ is a link to {full.readlink()}, which is not there")
    if not names:
        return Result("full/ holds none", skipped=True)
    unreadable = (name for name in names if not os.access(full / name, os.R_OK))
    return Result(f"{len(names):,} in full/", [f"full/{n} cannot be read" for n in unreadable])
