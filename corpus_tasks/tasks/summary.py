"""The one line that sums up a workspace."""

from corpus_tasks.report.words import counted, ratio, size
from corpus_tasks.tasks.session import Session


def sum_up(session: Session, *, with_clips: bool) -> None:
    workspace, layout = session.workspace, session.layout
    others = workspace.other_files
    skipped = f"; {counted(others, 'other file')} skipped" if others else ""
    if not workspace.all_samples:
        session.summary = f"no samples yet{skipped}. Put media files into {layout.full}/."
        return
    full, reduced = session.survey.tree(layout.full), session.survey.tree(layout.reduced)
    if with_clips:
        clipped = [name for name in workspace.samples if name in reduced.files]
        before, after = (sum(map(tree.size, clipped)) for tree in (full, reduced))
        waiting = len(workspace.samples) - len(clipped)
        sizes = f"{size(before)} reduced to {size(after)} ({ratio(before, after)})"
        sizes += f", {waiting:,} not reduced yet" if waiting else ""
    else:
        sizes = size(sum(map(full.size, workspace.samples)))
    build = workspace.builds.reference.build.described()
    session.summary = f"{counted(len(workspace.samples), 'sample')}, {sizes}{skipped}; {build}"
