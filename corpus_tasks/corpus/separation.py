"""Refuses a workspace in which writing a clip or clearing scratch could reach a sample."""

import os
from pathlib import Path

from corpus_tasks.engine.survey import Survey
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.layout import Layout


def require_separate_folders(layout: Layout, scratch: Path) -> None:
    """By their real paths, which costs nothing."""
    others = (layout.reduced, layout.synthetic, *layout.written_elsewhere, scratch)
    for collection in (layout.full, layout.reduced):
        one = Path(os.path.realpath(collection))
        for folder in others:
            other = Path(os.path.realpath(folder))
            if folder != collection and (one.is_relative_to(other) or other.is_relative_to(one)):
                pair = f"{layout.shown(folder)}/ and {collection.name}/"
                raise _refusal(f"{pair} are the same place, or one is inside the other")


def require_separate_files(layout: Layout, scratch: Path, survey: Survey) -> None:
    """Bind mounts and links inside the collections have paths of their own."""
    samples = survey.tree(layout.full)
    for folder in (layout.reduced, layout.synthetic):
        if samples.folder_ids & survey.tree(folder).folder_ids:
            raise _refusal(f"{layout.shown(folder)}/ and full/ share a folder")
    written = (layout.reduced, layout.synthetic, layout.private, scratch)
    places = {f"{os.path.realpath(folder)}/": folder for folder in written}
    for link in samples.links:
        target = f"{os.path.realpath(layout.full / link)}/"
        for place, folder in places.items():
            if target.startswith(place):
                raise _refusal(f"full/{link} is a link into {layout.shown(folder)}/")


def _refusal(cause: str) -> CorpusError:
    return CorpusError(
        f"{cause}, so a sample could be harmed. Nothing was changed. Give each a folder of its own."
    )
