"""Refuses a workspace in which writing a clip or clearing scratch could reach a sample."""

import os
from pathlib import Path

from corpus_tasks.engine.survey import Survey
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import Layout


def require_separate(layout: Layout, scratch: Path, survey: Survey) -> None:
    full = layout.full.resolve()
    written = (layout.reduced, layout.synthetic, layout.set_aside, layout.private, scratch)
    for folder in written:
        if _overlap(folder.resolve(), full):
            raise _refusal(f"{layout.shown(folder)}/ and full/ are the same place, or nested")
    for folder in written[1:]:
        if _overlap(folder.resolve(), layout.reduced.resolve()):
            raise _refusal(f"{layout.shown(folder)}/ and reduced/ are the same place, or nested")
    samples = survey.tree(layout.full)
    # Bind mounts and linked sub-folders have paths of their own.
    for folder in (layout.reduced, layout.synthetic):
        if samples.folder_ids & survey.tree(folder).folder_ids:
            raise _refusal(f"{layout.shown(folder)}/ and full/ share a folder")
    for link in samples.links:
        target = Path(os.path.realpath(layout.full / link))
        for folder in (layout.reduced, layout.synthetic, layout.private, scratch):
            if target.is_relative_to(folder.resolve()):
                raise _refusal(f"full/{link} is a link into {layout.shown(folder)}/")


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _refusal(cause: str) -> CorpusError:
    return CorpusError(
        f"{cause}, so a sample could be harmed. Nothing was changed. Give each a folder of its own."
    )
