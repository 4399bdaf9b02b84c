"""Gathers the evidence for the audit, and writes reduced/coverage.json."""

from corpus_tasks.errors import BadFile
from corpus_tasks.model.baseline import Anchor, Baseline
from corpus_tasks.model.catalog import Catalog, Entry, parse, render
from corpus_tasks.model.coverage import Coverage
from corpus_tasks.model.layout import BASELINE, CATALOG, COVERAGE
from corpus_tasks.reduce.audit import audit
from corpus_tasks.stages.clips import Clips
from corpus_tasks.workspace.workspace import Workspace


def audit_clips(clips: Clips) -> Coverage:
    workspace, catalog = clips.workspace, clips.catalog
    intact = workspace.file_cache.digests(
        workspace.file_cache.stats.tree(workspace.layout.reduced),
        workspace.samples.media_in(workspace.layout.reduced),
    ).of
    proven = {
        name: clips.entry(name)
        for name, key in clips.keys().items()
        if (result := clips.results.get(name))
        and (result.key, result.output) == (key, intact.get(name))
    }
    coverage = audit(
        workspace.samples.names,
        {name: catalog.entry(name) for name in catalog.current()},
        proven,
        fixtures=_fixtures(workspace),
        known=workspace.builds.reference.vocabulary(),
        skipped=workspace.samples.skipped,
        anchors=_anchors(workspace),
    )
    if not catalog.is_refused:
        workspace.writer.publish(workspace.layout.reduced / COVERAGE, render(coverage))
    return coverage


def _fixtures(workspace: Workspace) -> tuple[Entry, ...]:
    """Return the fixtures' entries, unless another build made them."""
    path = workspace.layout.synthetic / CATALOG
    if not (content := workspace.file_cache.read(path)):
        return ()
    catalog = parse(Catalog[Entry], content, workspace.layout.shown(path))
    return catalog.files if catalog.build.id == workspace.builds.reference.build.id else ()


def _anchors(workspace: Workspace) -> tuple[Anchor, ...]:
    try:
        content = workspace.file_cache.read(workspace.layout.root / BASELINE)
        return parse(Baseline, content, BASELINE).anchors if content else ()
    except BadFile as error:  # It must not stand in the way of cataloguing and reducing.
        workspace.journal.remind(f"The audit does not know which samples are anchored: {error}")
        return ()
