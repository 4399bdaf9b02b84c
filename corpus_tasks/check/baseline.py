"""Reads and writes the baseline.

One `accept` spans three files, and only one can be written atomically. So the private one goes
first, and holds both generations whole, the public parts included: a kill in between loses nothing.
"""

import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Anchor, Baseline, Generation, Part, Pinned, PublicBaseline
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.comparison import Side
from corpus_tasks.model.layout import BASELINE
from corpus_tasks.stages.twin_folder import TwinFolder
from corpus_tasks.workspace.workspace import Workspace

PUBLIC_FOLDERS = {Part.FIXTURES: "synthetic", Part.TWINS: "twins"}
_TWIN = Part.TWINS.mark


@dataclass
class Baselines:
    """The workspace's private baseline.json, and the committed ones of its fixtures and twins."""

    workspace: Workspace
    _public: dict[Part, PublicBaseline] = field(default_factory=dict)

    @cached_property
    def private(self) -> Baseline:
        """The contents of baseline.json, or an empty baseline if there is no such file."""
        if (content := self._read(self._private_file)) is None:
            return Baseline(salt=local_salt(self.workspace))
        return parse(Baseline, content, BASELINE)

    @property
    def clips(self) -> Pinned:
        return self.private.current.clips

    @property
    def fixtures(self) -> Pinned:
        return self.pinned(Part.FIXTURES)

    def pinned(self, part: Part) -> Pinned:
        """Return a public part from its committed file, which a merge may have changed."""
        stored = self._committed(part)
        return Pinned(build=stored.build, files=stored.files)

    @property
    def current(self) -> Generation:
        return Generation(clips=self.clips, **{part: self.pinned(part) for part in PUBLIC_FOLDERS})

    @property
    def anchors(self) -> list[Anchor]:
        """The private anchors, and then those on twins, under the twins' marked names."""
        public = self._committed(Part.TWINS).anchors
        return [*self.private.anchors, *(_about(each, _TWIN + each.file) for each in public)]

    def move_to(self, new: Generation) -> None:
        """Make `new` the baseline. If it is that already, the previous one stays."""
        old = self.current
        if render(new) == render(old):
            return
        if render(new) != render(self.private.current):
            self._save(current=new, previous=old if old != Generation() else None)
        for part in PUBLIC_FOLDERS:
            self._publish(part, **dict(new.parts[part]))

    def roll_back(self) -> None:
        """Swap the current and the previous generation, so a second rollback undoes the first."""
        current, previous = self.private.current, self.private.previous
        if not previous:
            raise CorpusError(f"{BASELINE} holds no earlier baseline to go back to.")
        self._save(current=previous, previous=current)
        for part in PUBLIC_FOLDERS:
            if previous.parts[part] != current.parts[part]:
                self._publish(part, **dict(previous.parts[part]))

    def set_anchors(self, anchors: list[Anchor]) -> None:
        """Store these anchors: those on twins in twins/, and the others privately."""
        anchors = sorted(anchors, key=lambda anchor: anchor.file)
        private = tuple(each for each in anchors if not each.file.startswith(_TWIN))
        if private != self.private.anchors:
            self._save(anchors=private)
        public = (each for each in anchors if each.file.startswith(_TWIN))
        unmarked = tuple(_about(each, each.file.removeprefix(_TWIN)) for each in public)
        self._publish(Part.TWINS, anchors=unmarked)

    def public_file(self, part: Part) -> Path:
        return self.workspace.layout.root / PUBLIC_FOLDERS[part] / BASELINE

    def _committed(self, part: Part) -> PublicBaseline:
        if part not in self._public:
            path = self.public_file(part)
            if (content := self._read(path)) is not None:
                stored = parse(PublicBaseline, content, self.workspace.layout.shown(path))
            elif part is Part.TWINS and not TwinFolder(self.workspace).files:
                # Accepted twins that are gone with their baseline must still be missed.
                stored = PublicBaseline(**dict(self.private.current.twins))
            else:
                stored = PublicBaseline(files=())
            self._public[part] = stored
        return self._public[part]

    def _save(self, **changes: object) -> None:
        self.private = self.private.model_copy(update=changes)
        keep_out_of_git(self._private_file)
        self._write(self._private_file, render(self.private))

    def _publish(self, part: Part, **changes: object) -> None:
        old = self._committed(part)
        if render(new := old.model_copy(update=changes)) != render(old):
            self._public[part] = new
            self._write(self.public_file(part), render(new))

    def _read(self, path: Path) -> bytes | None:
        """Return a file's content, or None. A dangling link raises: its disk may be unmounted."""
        for place in (path, path.parent):
            if place.is_symlink() and not place.exists():
                shown = self.workspace.layout.shown(place)
                raise CorpusError(Message(f"{shown} is a link that leads nowhere. Mount its disk."))
        return self.workspace.file_cache.read(path)

    def _write(self, path: Path, content: bytes) -> None:
        write_atomically(path.resolve(), content)  # It may be a link to shared storage.
        self.workspace.file_cache.stats.refresh(path)

    @property
    def _private_file(self) -> Path:
        return self.workspace.layout.root / BASELINE


def local_salt(workspace: Workspace) -> str:
    """Return this machine's salt, which is used until the first baseline stores it."""
    return workspace.file_cache.remember(lambda: secrets.token_hex(16).encode(), "salt").decode()


def side_of(pinned: Pinned, corpus: str = "") -> Side:
    build = pinned.build
    return Side(
        label=f"the baseline, {build.label}" if build else "the baseline",
        observations={entry.file: entry for entry in pinned.files},
        corpus=corpus,
        mode=(build and build.mode) or "",
        digests={entry.file: entry.key for entry in pinned.files},
        sources={entry.file: entry.source for entry in pinned.files if entry.source},
    )


def as_side(generation: Generation) -> Side:
    """Return all the parts of a generation as one side of a comparison, under marked names."""
    entries = {name: entry for part in Part for name, entry in generation.marked(part).items()}
    side = side_of(Pinned(build=generation.build, files=generation.clips.files))
    return replace(side, observations=entries, digests={n: e.key for n, e in entries.items()})


def needed_digests(workspace: Workspace) -> set[str]:
    """Return the blake3 of each file that the baseline, the previous one or an anchor needs."""
    baseline = Baselines(workspace).private
    generations = filter(None, (baseline.current, baseline.previous))
    needed = {entry.key for generation in generations for entry in generation.clips.files}
    for anchor in baseline.anchors:
        needed.update(filter(None, (anchor.sample_blake3, anchor.clip_blake3)))
    return needed


def _about(anchor: Anchor, file: str) -> Anchor:
    return anchor.model_copy(update={"file": file})
