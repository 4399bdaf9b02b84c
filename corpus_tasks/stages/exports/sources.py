"""What is exported, under which name, and with which secret for its placeholders."""

import re
from collections import Counter
from collections.abc import Iterator

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.catalog import Catalog, ClipEntry, parse
from corpus_tasks.stages.exports.rendering import Privacy, Source
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.stages.twin_folder import TwinFolder
from corpus_tasks.workspace.samples import MEDIA_EXTENSIONS
from corpus_tasks.workspace.workspace import Workspace
from synthetic import FIXTURES

_CLIP_NAME = re.compile(r"clip-[0-9a-f]{12}(-\d+)?")


def is_clip(export_name: str) -> bool:
    return bool(_CLIP_NAME.fullmatch(export_name))


def fixture_sources(fixtures: Fixtures) -> Iterator[tuple[str, Source]]:
    """Yield each fixture with the name that the user knows. Their own recipes may be private."""
    for name in filter(fixtures.built.__contains__, fixtures.known):
        file, is_own = fixtures.built[name], fixtures.known[name] is not FIXTURES.get(name)
        privacy = Privacy.PRIVATE if is_own else Privacy.LIBRARY
        yield name, Source(name, file, _extension(file.name), fixtures.recipe_key(name), privacy)


def twin_sources(workspace: Workspace) -> Iterator[tuple[str, Source]]:
    """Yield each twin with its path. Its export has its name, without the extension."""
    twins = TwinFolder(workspace)
    for name, why in twins.damaged.items():
        workspace.journal.problem(f"twins/{name}", why)
    for name, file in twins.files.items():
        source = Source(file.path.stem, file, _extension(name), file.digest, Privacy.TWIN)
        yield f"twins/{name}", source


def clip_sources(workspace: Workspace) -> Iterator[tuple[str, Source]]:
    """Yield each clip, named after its sample's content so that a new cut keeps the name.

    The path plays no part: if the content can be guessed, as an empty file's, the path could be.
    """
    reduced, file_cache = workspace.layout.reduced, workspace.file_cache
    skipped = {absent.file for absent in workspace.samples.skipped}
    names = [name for name in workspace.samples.media_in(reduced) if name not in skipped]
    if not names:
        raise CorpusError("reduced/ holds no clip to export. `doit reduce` makes them.")
    digests, samples = (
        file_cache.digests(file_cache.stats.tree(reduced), names),
        _samples(workspace),
    )
    for name, why in sorted(digests.unreadable.items()):
        workspace.journal.problem(f"reduced/{name}", why)
    copies: Counter[str] = Counter()
    for name, digest in sorted(digests.of.items()):
        file, secret = workspace.samples.file_in(reduced, name, digest), samples.get(digest, digest)
        copies[secret] += 1
        number = f"-{copies[secret]}" if copies[secret] > 1 else ""
        export = f"clip-{key_of('export', secret)[:12]}{number}"
        private = (*name.split("/"), file.path.stem)
        source = Source(export, file, _extension(name), secret, Privacy.PRIVATE, private)
        yield f"reduced/{name}", source


def _samples(workspace: Workspace) -> dict[str, str]:
    """Return the hash of each clip's sample, by the clip's own hash."""
    path = workspace.reduced_catalog
    if not (content := workspace.file_cache.read(path)):
        return {}
    entries = parse(Catalog[ClipEntry], content, workspace.layout.shown(path)).files
    return {entry.clip_blake3: entry.source_blake3 for entry in entries if entry.source_blake3}


def _extension(name: str) -> str:
    extension = name.rpartition(".")[2]
    return extension if extension.isascii() and extension.lower() in MEDIA_EXTENSIONS else "bin"
