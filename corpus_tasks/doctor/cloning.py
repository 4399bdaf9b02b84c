"""Checks that this user can snapshot, clone and mount the ZFS dataset."""

from corpus_tasks.doctor.context import CheckResult, DoctorContext
from corpus_tasks.engine.zfs import dataset_of
from corpus_tasks.workspace.zfs_copies import clones_of


def clones(context: DoctorContext) -> CheckResult:
    workspace = context.workspace
    dataset, actual = workspace.settings.snapshots.dataset, dataset_of(workspace.layout.full)
    if not dataset:
        advice = f'full/ is on ZFS: dataset = "{actual}" under [snapshots] spares all copying.'
        return CheckResult("no dataset is set", notes=[advice] if actual else [], skipped=True)
    if actual != dataset:
        return CheckResult.failing(
            f"full/ is {f'on {actual}' if actual else 'not on ZFS'}, not {dataset}"
        )
    with clones_of(workspace, dataset).of_now():
        return CheckResult(f"{dataset} can be snapshotted, cloned and mounted")
