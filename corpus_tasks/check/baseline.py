"""Reads and writes the baseline.

One `accept` spans two files, and only one can be written atomically. So baseline.json goes first,
and holds both generations whole, the fixtures included: a kill between the two loses nothing.
"""

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.engine.gitignore import keep_out_of_git
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Anchor, Baseline, FixtureBaseline, Generation, Pinned
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.comparison import Side
from corpus_tasks.model.layout import BASELINE
from corpus_tasks.workspace.workspace import Workspace


@dataclass
class Baselines:
    """The workspace's private baseline.json, and the committed baseline of its fixtures."""

    workspace: Workspace

    @cached_property
    def private(self) -> Baseline:
        """The contents of baseline.json, or an empty baseline if there is no such file."""
        if (content := self._read(self._private_file)) is None:
            return Baseline(salt=local_salt(self.workspace))
        return parse(Baseline, content, BASELINE)

    @property
    def clips(self) -> Pinned:
        return self.private.current.clips

    @cached_property
    def fixtures(self) -> Pinned:
        """The fixtures' baseline from the committed file, which a merge may have changed."""
        if (content := self._read(self._public_file)) is None:
            return Pinned()
        stored = parse(FixtureBaseline, content, self.workspace.layout.shown(self._public_file))
        return Pinned(build=stored.build, files=stored.files)

    @property
    def current(self) -> Generation:
        return Generation(clips=self.clips, fixtures=self.fixtures)

    def move_to(self, new: Generation) -> None:
        """Make `new` the baseline. If it is that already, the previous one stays."""
        old = self.current
        if render(new) == render(old):
            return
        if render(new) != render(self.private.current):
            self._save(current=new, previous=old if old != Generation() else None)
        self._publish(new.fixtures)

    def roll_back(self) -> None:
        """Swap the current and the previous generation, so a second rollback undoes the first."""
        current, previous = self.private.current, self.private.previous
        if not previous:
            raise CorpusError(f"{BASELINE} holds no earlier baseline to go back to.")
        self._save(current=previous, previous=current)
        if previous.fixtures != current.fixtures:
            self._publish(previous.fixtures)

    def set_anchors(self, anchors: list[Anchor]) -> None:
        self._save(anchors=tuple(sorted(anchors, key=lambda anchor: anchor.file)))

    def _save(self, **changes: object) -> None:
        self.private = self.private.model_copy(update=changes)
        keep_out_of_git(self._private_file)
        self._write(self._private_file, render(self.private))

    def _publish(self, fixtures: Pinned) -> None:
        if render(fixtures) != render(self.fixtures):
            self.fixtures = fixtures
            stored = FixtureBaseline(build=fixtures.build, files=fixtures.files)
            self._write(self._public_file, render(stored))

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

    @property
    def _public_file(self) -> Path:
        return self.workspace.layout.synthetic / BASELINE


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


def needed_digests(workspace: Workspace) -> set[str]:
    """Return the blake3 of each file that the baseline, the previous one or an anchor needs."""
    baseline = Baselines(workspace).private
    generations = filter(None, (baseline.current, baseline.previous))
    needed = {entry.key for generation in generations for entry in generation.clips.files}
    for anchor in baseline.anchors:
        needed.update(filter(None, (anchor.sample_blake3, anchor.clip_blake3)))
    return needed
