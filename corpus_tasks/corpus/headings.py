"""The top of a catalog, which names the build."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.model.catalog import GENERATOR, Absent, Catalog, Entry, render_catalog


def publish_catalog(
    workspace: Workspace,
    path: Path,
    collection: Literal["full", "reduced", "synthetic"],
    entries: Sequence[bytes],
    unfinished: Mapping[str, str],
) -> None:
    blueprint = workspace.builds.reference
    application, tools = blueprint.introduction()
    heading = Catalog[Entry](
        generator=GENERATOR,
        collection=collection,
        application=application,
        tools=tools,
        build=blueprint.build,
        file_count=len(entries),
        skipped=() if collection == "synthetic" else workspace.skipped,
        unfinished=tuple(Absent(file=name, reason=why) for name, why in sorted(unfinished.items())),
    )
    workspace.outputs.publish(path, render_catalog(heading, entries))
