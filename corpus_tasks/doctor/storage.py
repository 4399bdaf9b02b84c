"""Checks the disks. Trial files have no name, or lose it at once, so even a kill leaves none."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from corpus_tasks.doctor.context import CheckResult, DoctorContext, existing, within
from corpus_tasks.engine.files import clone, scratch_folder
from corpus_tasks.errors import TimedOut
from corpus_tasks.messages import Message
from corpus_tasks.model.layout import Layout
from corpus_tasks.workspace.scratch import require_separate_files, require_separate_folders

# This much must be free for logs, the store, and a few candidates.
MARGIN_BYTES = 100_000_000
# Some file systems keep times to two seconds only.
MAX_SKEW_SECONDS = 5


def answers(context: DoctorContext) -> CheckResult:
    def ask(folder: Path) -> None:
        # Unlike a stat, which a network mount may serve from its cache, this reaches the server.
        os.statvfs(existing(folder))

    layout, faults = context.workspace.layout, []
    for folder in dict.fromkeys([layout.full, *_written(context)]):
        try:
            within(context.deadline, partial(ask, folder))
        except TimedOut as timeout:
            faults.append(f"{layout.shown(folder)}/: {timeout}")
            break  # Each further folder on that mount would take as long.
    return CheckResult(f"within {context.deadline:g} s", faults)


def separate(context: DoctorContext) -> CheckResult:
    workspace = context.workspace
    require_separate_folders(workspace.layout, workspace.scratch.folder)
    require_separate_files(workspace.layout, workspace.scratch.folder, workspace.file_cache.stats)
    return CheckResult("no write can reach a sample")


def writable(context: DoctorContext) -> CheckResult:
    faults = []
    for folder in _places(context):
        try:
            _trial_file(folder)
        except OSError as error:
            faults.append(f"{_shown(context, folder)}: {error.strerror}")
    return CheckResult("every folder that a run writes to", faults)


def owned(context: DoctorContext) -> CheckResult:
    faults = list(_ownership_faults(context))
    return CheckResult("what runs wrote belongs to this user", faults)


def room(context: DoctorContext) -> CheckResult:
    workspace = context.workspace
    full = workspace.file_cache.stats.tree(workspace.layout.full)
    largest = max(map(full.size, workspace.samples.names), default=0)
    needs = dict.fromkeys(_places(context), MARGIN_BYTES)
    needs[context.scratch] += largest * context.copies_needed
    free = {folder: shutil.disk_usage(folder).free for folder in needs}
    faults = [
        Message(f"{_shown(context, folder)} has {_against(free[folder], need)}")
        for folder, need in needs.items()
        if free[folder] < need
    ]
    summary = f"scratch has {_against(free[context.scratch], needs[context.scratch])}"
    return CheckResult(summary, faults)


def reflink(context: DoctorContext) -> CheckResult:
    """Return whether scratch can share blocks. This is only advice, as copying is just slower."""
    with scratch_folder(context.scratch) as folder:
        (folder / "original").write_bytes(bytes(4096))
        shared = clone(folder / "original", folder / "copy")
    if not shared:
        advice = "samples are copied in full. Btrfs, XFS or a ZFS `dataset` would spare that."
        return CheckResult("not on this file system", notes=[advice], skipped=True)
    apart = existing(context.workspace.layout.full).stat().st_dev != context.scratch.stat().st_dev
    advice = "that helps only if full/ is on the same file system as scratch."
    return CheckResult("scratch can share blocks", notes=[advice] if apart else [])


def clock(context: DoctorContext) -> CheckResult:
    skews = {}
    for folder in _places(context):
        before = time.time()
        stamped = _trial_file(folder).st_mtime
        # A slow disk is not a wrong clock: only what lies outside the call counts.
        skews[folder] = max(stamped - time.time(), 0) + min(stamped - before, 0)
    faults = [
        f"the clock of {_shown(context, folder)} is {abs(skew):,.0f} s "
        f"{'ahead of' if skew > 0 else 'behind'} this machine's"
        for folder, skew in skews.items()
        if abs(skew) > MAX_SKEW_SECONDS
    ]
    return CheckResult(f"off by {max(map(abs, skews.values())):,.1f} s at most", faults)


def _written(context: DoctorContext) -> list[Path]:
    workspace = context.workspace
    elsewhere = [workspace.scratch.folder, workspace.full_catalog.parent]
    return [workspace.layout.root, *_outputs(workspace.layout), *elsewhere]


def _outputs(layout: Layout) -> list[Path]:
    return [layout.reduced, layout.synthetic, *layout.written_elsewhere]


def _places(context: DoctorContext) -> list[Path]:
    return list(dict.fromkeys(map(existing, _written(context))))


def _trial_file(folder: Path) -> os.stat_result:
    with tempfile.TemporaryFile(dir=folder, prefix=".corpus-doctor-", buffering=0) as trial:
        trial.write(b"trial")
        os.fsync(trial.fileno())
        return os.fstat(trial.fileno())


def _ownership_faults(context: DoctorContext) -> Iterator[str]:
    """Yield a fault for each output folder that holds another user's files.

    A share may map users, so "this user" is whoever owns a new file there.
    """
    for folder in _outputs(context.workspace.layout):
        if folder.is_dir():
            user = _trial_file(folder).st_uid
            paths = (path for path in (folder, *folder.iterdir()) if path.name != "lost+found")
            if others := {path.lstat().st_uid for path in paths} - {user}:
                yield f"{folder.name}/ holds files of user {min(others)}, and this is user {user}"


def _shown(context: DoctorContext, folder: Path) -> str:
    return f"{context.workspace.layout.shown(folder)}/"


def _against(free: int, needed: int) -> str:
    return f"{free / 1e6:,.0f} MB free, and needs {needed / 1e6:,.0f} MB"
