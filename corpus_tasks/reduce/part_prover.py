"""Drops parts from a proven clip: writes each candidate, runs the subject, and asks the gate."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.space import reserve
from corpus_tasks.errors import CannotCut, TimedOut
from corpus_tasks.media.dropping.droppers import droppers_for
from corpus_tasks.media.dropping.parts import Dropper, Part, PartKind
from corpus_tasks.media.inventory import Inventory, take_inventory
from corpus_tasks.model.observation import Observation
from corpus_tasks.reduce.damage import added_damage
from corpus_tasks.reduce.gate import Grade, gate
from corpus_tasks.reduce.part_search import PartSearch
from corpus_tasks.reduce.runs import Runs
from corpus_tasks.reduce.trial import OutOfBudget

_MOST_CANDIDATES = 80
# Packets are searched only in a file with fewer than this, since each is held in memory.
_MOST_PACKETS = 200_000
# A remux may add this much, which is a fair price for the tags that it drops.
_GROWTH = 1.1


@dataclass(frozen=True, slots=True)
class _Listing:
    """A file's parts, sorted by what the search does with them."""

    tracks: list[Part]
    extras: list[Part]
    packets: dict[int | None, list[Part]]  # by track; empty if there are too many
    track_bytes: Counter[int | None]

    @classmethod
    def of(cls, parts: Iterator[Part]) -> "_Listing":
        listing, count = cls([], [], defaultdict(list), Counter()), 0
        for part in parts:
            if part.kind is not PartKind.PACKET:
                (listing.tracks if part.kind is PartKind.TRACK else listing.extras).append(part)
                continue
            listing.track_bytes[part.track] += part.size
            if (count := count + 1) < _MOST_PACKETS:
                listing.packets[part.track].append(part)
            else:
                listing.packets.clear()
        return listing


@dataclass
class PartProver:
    """The judge of a `PartSearch`. The clip is the sample of `runs`, and `best` the file so far."""

    runs: Runs
    folder: Path
    # This is told what each candidate lacks, its size, and why it is refused if it is.
    tell: Callable[[str, int, str], None]

    notes: list[str] = field(default_factory=list)
    _passed: list[HashedFile] = field(default_factory=list)
    _hopeless: set[Dropper] = field(default_factory=set)
    _candidates: int = 0

    @property
    def best(self) -> HashedFile:
        return self._passed[-1] if self._passed else self.runs.sample

    @property
    def seen(self) -> Observation:
        """What the subject does on the best file."""
        return self.runs.seen(self.best)

    def drop_parts(self) -> None:
        """Drop the tracks, attachments, chapters, tags and filler that the bug does not need."""
        with self._within_budget():
            for dropper, listing, search in self._searches():
                if not search.drop_parts(self._likeliest_last(listing), listing.extras):
                    self._hopeless.add(dropper)

    def drop_packets(self) -> None:
        with self._within_budget():
            for _, listing, search in self._searches():
                search.drop_packets([*listing.packets.values()])

    def replay(self) -> None:
        """Run the subject on the best file again. If it differs, go back to the clip."""
        if self._passed and (difference := self.runs.replay(self.best)):
            self.notes.append(f"No part was dropped, since two runs then differed: {difference}.")
            self._passed.clear()

    @cached_property
    def _inventory(self) -> Inventory:
        return take_inventory(self.runs.sample.path)

    @contextmanager
    def _within_budget(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudget as limit:
            if (note := f"{limit}, so a smaller file may exist.") not in self.notes:
                self.notes.append(note)

    def _searches(self) -> Iterator[tuple[Dropper, _Listing, PartSearch]]:
        """Yield a search by each dropper, until one that knows the tracks has been of use."""
        for dropper in droppers_for(self._inventory.container):
            if dropper in self._hopeless:
                continue
            with scratch_folder(self.folder) as folder:
                # The best file changes during a search, and a remux needs a plain name.
                base = self.best
                base.link_at(link := folder / "base")
                try:
                    listing = _Listing.of(dropper.parts(link))
                except CannotCut:
                    continue
                judge = partial(self._judge, dropper, base)
                yield dropper, listing, PartSearch(base.size, judge)
            for file in self._passed[:-1]:
                file.path.unlink()
            del self._passed[:-1]
            if listing.tracks and dropper not in self._hopeless:
                return

    def _likeliest_last(self, listing: _Listing) -> list[Part]:
        """Return the tracks, largest first, and at the end the one that the bug likeliest needs.

        That is one whose codec or kind the errors name, or else the largest.
        """
        tracks, sizes = listing.tracks, listing.track_bytes
        words = set(re.findall(r"[a-z\d_]+", " ".join(self.runs.entry.error_shapes).lower()))
        named = {
            part: 2 * (track.format in words) + (track.type.lower() in words)
            for part, track in zip(tracks, take_inventory(self.best.path).tracks, strict=False)
        }
        by_size = sorted(tracks, key=lambda part: -sizes[part.track])
        likeliest = max(by_size, key=lambda part: named.get(part, 0), default=None)
        return sorted(by_size, key=lambda part: part == likeliest)

    def _judge(self, dropper: Dropper, base: HashedFile, dropped: frozenset[Part]) -> int | None:
        self._require_budget()
        with scratch_folder(self.folder) as folder:
            try:
                with reserve(folder, base.size):
                    dropper.write_without(base.path, dropped, path := folder / "candidate")
            except CannotCut:
                return None
            file = HashedFile.of(path, base.name)
            if file.digest == base.digest:
                return file.size
            refusal = self._refusal(file, base)
            self.tell(_described(dropped), file.size, refusal)
            if dropped and not refusal:
                kept = path.rename(self.folder / f"passed-{folder.name}")
                self._passed.append(HashedFile.of(kept, base.name))
            return None if refusal else file.size

    def _refusal(self, file: HashedFile, base: HashedFile) -> str:
        """Return why this candidate cannot stand for the clip, or nothing if it can."""
        if file.size > base.size * _GROWTH:
            return "it is larger"
        inventory, before = take_inventory(file.path), self._inventory
        if inventory.container != before.container or inventory.has_packets < before.has_packets:
            return "ffprobe cannot read it"
        try:
            seen = self.runs.observe(file)
        except TimedOut:
            return "the command took too long"
        verdict = gate(self.runs.expected, seen)
        if verdict.grade < (Grade.COVERING if self.runs.suspects else Grade.EXACT):
            return str(verdict.blocking or verdict.difference)
        damage = added_damage(self.runs.runner, file, self.runs.sample, ())
        return f"that adds {', '.join(damage)}" if damage else ""

    def _require_budget(self) -> None:
        self._candidates += 1
        if self._candidates > _MOST_CANDIDATES:
            raise OutOfBudget(f"The search ended after {_MOST_CANDIDATES} candidates")
        if time.monotonic() > self.runs.deadline:
            raise OutOfBudget("The search ran out of time")


def _described(dropped: Set[Part]) -> str:
    counts = Counter(part.kind for part in dropped)
    countable = (PartKind.TRACK, PartKind.ATTACHMENT, PartKind.PACKET)
    words = (
        f"{counts[kind]} {kind}{'s' * (counts[kind] > 1)}" if kind in countable else kind
        for kind in PartKind
        if kind in counts
    )
    return ", ".join(words) or "dropping anything"
