"""Decides which parts of a file to try to drop, and in which order. It does no input or output.

The first try drops all but the likeliest track. A group that cannot go is halved, so the runs grow
with the parts that the bug needs, and only with the logarithm of those that it does not.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate

from corpus_tasks.media.dropping.parts import Part, PartKind

# A run on packets or filler is worth making only if it could drop this share of what is left.
_WORTHWHILE = 0.08


class _Hopeless(Exception):
    """The bug is lost in writing the file, even with nothing dropped."""


@dataclass
class PartSearch:
    """The search for the parts that a bug can do without."""

    size: int  # of the file, as it is with `dropped` gone
    # This judges the file without these parts. It returns the file's size if the bug is kept.
    judge: Callable[[frozenset[Part]], int | None]

    dropped: frozenset[Part] = frozenset()
    _refused: set[frozenset[Part]] = field(default_factory=set)
    _is_confirmed: bool = False

    def drop_parts(self, tracks: Sequence[Part], extras: Sequence[Part]) -> bool:
        """Drop tracks and extras. Return False if this dropper loses the bug whatever it keeps.

        `tracks` come with the one that the bug is likeliest to need last, and one always stays.
        """
        extras = sorted(extras, key=lambda part: -part.size)
        try:
            if not self._drop([*tracks[:-1], *extras]):
                self._halving(extras, self._drop_if_it_matters)
                self._halving(tracks, lambda some: self._drop_tracks(some, tracks))
        except _Hopeless:
            return False
        return True

    def drop_packets(self, tracks: Sequence[Sequence[Part]]) -> None:
        """Drop packets from each of these tracks, the largest first. One always stays."""
        by_size, before = sorted(tracks, key=lambda each: -sum(p.size for p in each)), None
        with suppress(_Hopeless):
            # What was not worth a run may be so once the file is smaller.
            while before != self.dropped:
                before = self.dropped
                for packets in by_size:
                    self._thin(packets, range(len(packets)))

    def _halving(self, group: Sequence[Part], drop: Callable[[Sequence[Part]], bool]) -> None:
        if not drop(group) and len(group) > 1:
            self._halving(group[: len(group) // 2], drop)
            self._halving(group[len(group) // 2 :], drop)

    def _drop_if_it_matters(self, group: Sequence[Part]) -> bool:
        """Drop these extras, unless they are a little filler. Even the smallest tag matters."""
        is_filler = all(part.kind is PartKind.FILLER for part in group)
        return (is_filler and not self._is_worthwhile(group)) or self._drop(group)

    def _drop_tracks(self, some: Sequence[Part], tracks: Sequence[Part]) -> bool:
        return not self.dropped.union(some).issuperset(tracks) and self._drop(some)

    def _thin(self, packets: Sequence[Part], span: range) -> None:
        """Drop what can go of a range of one track's packets. Later ones go first."""
        if len(places := self._try_range(packets, span)) < 2:
            return
        sizes = list(accumulate(packets[at].size for at in places))
        middle = places[min(bisect_left(sizes, sizes[-1] / 2) + 1, len(places) - 1)]
        halves = range(middle, span.stop), range(span.start, middle)
        for half in halves:
            self._try_range(packets, half)
        for half in halves:
            self._thin(packets, half)

    def _try_range(self, packets: Sequence[Part], span: range) -> list[int]:
        """Try to drop a range, and return its packets' places if that was worth it and failed."""
        places = sorted(self._free_to_go(packets, span))
        is_whole_track = len(places) == sum(packet not in self.dropped for packet in packets)
        group = [packets[at] for at in places[is_whole_track:]]
        return places if self._is_worthwhile(group) and not self._drop(group) else []

    def _free_to_go(self, packets: Sequence[Part], span: range) -> Iterator[int]:
        """Yield the places in a range of those packets that no later packet is decoded from."""
        later = next((each for each in packets[span.stop :] if each not in self.dropped), None)
        is_needed = later is not None and not later.keyframe
        for at in reversed(span):
            if is_needed:
                is_needed = not packets[at].keyframe
            elif packets[at] not in self.dropped:
                yield at

    def _is_worthwhile(self, group: Sequence[Part]) -> bool:
        return sum(part.size for part in group) > self.size * _WORTHWHILE

    def _drop(self, group: Sequence[Part]) -> bool:
        """Return whether these parts are gone, after a run if that is not known yet."""
        wanted = self.dropped.union(group)
        if wanted == self.dropped:
            return True
        # A bug that is lost with some parts is taken to be lost with more.
        if any(refused <= wanted for refused in self._refused):
            return False
        if (size := self.judge(wanted)) is not None:
            self.dropped, self.size, self._is_confirmed = wanted, size, True
            return True
        self._refused.add(wanted)
        # One refusal is common. After two, the dropper itself may be the cause.
        if len(self._refused) > 1 and not self._is_confirmed:
            if self.judge(frozenset()) is None:
                raise _Hopeless
            self._is_confirmed = True
        return False
