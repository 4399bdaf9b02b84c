"""Lists the files of a workspace that a snapshot holds, and their paths in it."""

from pathlib import Path

from corpus_tasks.engine.files import is_partial
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.stat_index import DANGLING
from corpus_tasks.errors import CorpusError
from corpus_tasks.workspace.workspace import Workspace


def collections_of(workspace: Workspace) -> dict[str, Path]:
    layout = workspace.layout
    folders = (layout.full, layout.reduced, layout.synthetic, layout.twins)
    return {folder.name: folder for folder in folders}


def companions_of(workspace: Workspace) -> dict[str, Path]:
    """Return the settings, pin, baselines, catalog and rules, by name. Any may be absent."""
    layout = workspace.layout
    own = (layout.settings, layout.pin, *sorted(layout.root.glob("baseline*.json")))
    companions = {path.name: path for path in own}
    for role, path in (("catalog", workspace.full_catalog), ("rules", workspace.rules_file)):
        inside = path.is_relative_to(layout.root) and ".." not in path.parts
        companions[layout.shown(path) if inside else f"outside/{role}/{path.name}"] = path
    return companions


def gather(workspace: Workspace) -> dict[str, HashedFile]:
    """Return every file for a snapshot, sorted by name. Raise if one cannot be read."""
    file_cache, files = workspace.file_cache, {}
    for collection, folder in collections_of(workspace).items():
        tree = file_cache.stats.tree(folder)
        present = (name for name, signature in tree.files.items() if signature != DANGLING)
        digests = file_cache.digests(tree, [name for name in present if not is_partial(Path(name))])
        for name, why in sorted(digests.unreadable.items()):
            raise CorpusError(f"{collection}/{name}: {why} No snapshot was made.")
        for name, digest in digests.of.items():
            path = folder / name
            files[f"{collection}/{name}"] = HashedFile(path, path.name, digest, tree.files[name])
    for name, path in companions_of(workspace).items():
        # An earlier task of this run may have written it.
        signature = file_cache.stats.refresh(path)
        if found := file_cache.digest(path):
            files[name] = HashedFile(path, path.name, found, signature)
    return dict(sorted(files.items()))
