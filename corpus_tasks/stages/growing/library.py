"""Lists the media in a library, and keeps all that this program writes away from it."""

from collections.abc import Iterable
from contextlib import suppress
from os.path import realpath
from pathlib import Path

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.stat_index import DANGLING, Tree
from corpus_tasks.errors import CorpusError, WrongCall
from corpus_tasks.model.settings import SampleSettings
from corpus_tasks.workspace.samples import looks_like_media, sidecar_names, sort_out
from corpus_tasks.workspace.workspace import Workspace

_FolderId = tuple[int, int]


class Library(Tree):
    """The files under a folder that is not the workspace's. What cannot be reached is left out."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        require_apart(workspace, folder)
        self.left_out: dict[str, str] = {}  # why, by name
        folder = Path(realpath(folder))
        # A link must lead neither into the workspace, nor up and out to all that is beside it.
        self._barred = _ids_of([workspace.layout.root, *_written_by(workspace), *folder.parents])
        super().__init__(folder)
        if not self.folder_ids:
            raise CorpusError(f"cannot list {folder}. Make it readable.")
        self.media = media_in(self, workspace.settings.samples)
        first_names: dict[str, str] = {}
        links = set(self.links)
        for name in sorted(self.media, key=links.__contains__):
            if (signature := self.files[name]) == DANGLING:
                self.left_out[name] = "it is a link that leads nowhere, or is out of reach."
            if signature == DANGLING or first_names.setdefault(signature, name) != name:
                del self.media[name]

    def require_outside(self, path: Path) -> None:
        """Raise if writing this file could change the library, even through one of its links."""
        places = [Path(realpath(path)), Path(realpath(path.parent), path.name)]
        if _ids_of(folder for place in places for folder in place.parents) & self.folder_ids:
            raise WrongCall(f"{path} is in the library, which a scan only reads. Put it elsewhere.")
        if any(looks_like_media(place.name) for place in places):
            raise WrongCall(f"{path} is named like a media file. Give it the ending .json.")

    def _scan(self, prefix: str, above: tuple[_FolderId, ...]) -> None:
        own = _ids_of([self.folder / prefix])
        is_hidden = not looks_like_media(f"{prefix}film.mkv")
        if not (is_hidden or own & self._barred or own & self.folder_ids):
            try:
                super()._scan(prefix, above)
            except (CorpusError, OSError):
                self.left_out[prefix] = "the folder cannot be listed."


def media_in(tree: Tree, settings: SampleSettings) -> dict[str, HashedFile]:
    """Return a tree's media files with their sidecars, none of them hashed yet."""

    def unhashed(name: str) -> HashedFile:
        return HashedFile(tree.folder / name, name.rpartition("/")[2], "", tree.files[name])

    sidecars = sidecar_names(tree.files, settings)
    beside = {name: unhashed(name) for name in sidecars.fitting}
    names = sort_out(tree.files, settings)[0]
    return {name: sidecars.attached(unhashed(name), name, beside) for name in names}


def require_apart(workspace: Workspace, folder: Path) -> None:
    """Raise unless this is a folder into which no task writes."""
    if not folder.is_dir():
        raise WrongCall(f"{folder} is not a folder. Name the folder that holds the media.")
    library, layout = Path(realpath(folder)), workspace.layout
    if layout.root.is_relative_to(library):
        raise WrongCall(
            f"{folder} holds the workspace, and a scan never writes into what it scans. "
            "Name a folder that does not, or move the workspace."
        )
    for written in _written_by(workspace):
        place = Path(realpath(written))
        if place.is_relative_to(library) or library.is_relative_to(place):
            raise WrongCall(
                f"{folder} and the workspace's {layout.shown(written)} overlap, and a scan never "
                "writes into what it scans. Name another folder."
            )


def _written_by(workspace: Workspace) -> list[Path]:
    layout = workspace.layout
    collections = (layout.full, layout.reduced, layout.synthetic, layout.twins)
    return [
        *collections,
        *layout.written_elsewhere,
        workspace.scratch.folder,
        workspace.full_catalog,
    ]


def _ids_of(folders: Iterable[Path]) -> set[_FolderId]:
    ids = set()
    for folder in folders:
        with suppress(OSError):
            found = folder.stat()
            ids.add((found.st_dev, found.st_ino))
    return ids
