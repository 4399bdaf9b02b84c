"""Refuses a workspace in which writing a clip or clearing scratch could reach a sample."""

import os
from collections.abc import Iterator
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
    # Nothing in set-aside/ is ever changed or removed.
    written = {layout.reduced, layout.synthetic, *layout.written_elsewhere, scratch}
    places = {f"{os.path.realpath(at)}/": at for at in sorted(written - {layout.set_aside})}
    # Clips are also written through links to folders.
    places |= {
        f"{os.path.realpath(folder / link)}/": folder
        for folder in (layout.reduced, layout.synthetic)
        for link in survey.tree(folder).links
        if link not in survey.tree(folder).files
    }
    for link in samples.links:
        for target in _way_from(layout.full / link):
            for place, folder in places.items():
                if f"{target}/".startswith(place):
                    raise _refusal(f"full/{link} is a link into {layout.shown(folder)}/")


def _way_from(link: Path) -> Iterator[Path]:
    """Each place that a link leads through. A change at any of them gives it other content."""
    passed = set()
    while link not in passed and os.path.islink(link):
        passed.add(link)
        target = link.parent / link.readlink()
        link = Path(os.path.normpath(Path(os.path.realpath(target.parent), target.name)))
        yield link


def _refusal(cause: str) -> CorpusError:
    return CorpusError(
        f"{cause}, so a sample could be harmed. Nothing was changed. Give each a folder of its own."
    )
