"""Searches for damage that makes ffmpeg give the errors that it gives on the sample.

Seeded faults are screened one to a copy, many in a round. Those that give only wanted errors are
then combined until they give them all. It does no input or output itself.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from corpus_tasks.model.observation import Observation
from corpus_tasks.twins.errors_seen import Errors, concealed, quoted
from corpus_tasks.twins.facts import SampleContent
from corpus_tasks.twins.random_faults import RandomFaults
from synthetic.described.faults import Fault, Overwritten, PacketFault

Damage = tuple[Fault, ...]

_FRUITLESS_ROUNDS = 10
_CUTS = 24
_COMBINATIONS = 6


class DamageDecoder(Protocol):
    """ffmpeg, at work on damaged copies of one undamaged draft."""

    @property
    def batch(self) -> int:
        """How many copies can be screened in about a second."""

    def errors(self, damage: Damage) -> Errors | None:
        """Return the errors of one copy, or None if this damage has no place in it."""

    def screen(self, track: int, faults: Sequence[Fault]) -> dict[Fault, Errors]:
        """Return the errors that each fault alone seems to cause in one track."""


@dataclass(frozen=True, slots=True)
class DamageGoal:
    """The errors to aim for."""

    errors: Errors  # all that ffmpeg gives on the sample
    quoted: Errors  # those that the subject repeats
    is_cut_off: bool = False

    @classmethod
    def of(cls, content: SampleContent, seen: Observation) -> Self:
        """Return the goal for a sample. A subject may stop at damage that ffmpeg only flags."""
        said = quoted(content.errors, seen) or concealed(seen)
        return cls(content.errors | said, said, content.is_cut_off)

    @property
    def needs_damage(self) -> bool:
        return bool(self.errors) or self.is_cut_off

    @property
    def wanted(self) -> Errors:
        return self.quoted or self.errors

    def distance(self, errors: Errors) -> tuple[int, ...]:
        """Return how far some errors are from the goal. The gate forgives no foreign one."""
        foreign, missing = len(errors - self.errors), len(self.wanted - errors)
        first = (foreign, missing) if self.quoted == self.errors else (missing, foreign)
        return *first, len(errors - self.wanted)

    def is_met_by(self, errors: Errors) -> bool:
        return self.wanted <= errors <= self.errors


@dataclass
class DamageSearch:
    """Yields one damage after another, each made of faults that no earlier one had."""

    decoder: DamageDecoder
    faults: RandomFaults
    goal: DamageGoal

    _screened: dict[Fault, Errors] = field(default_factory=dict)
    _used: Counter[Errors] = field(default_factory=Counter)
    _fruitless: int = 0
    _chance: random.Random = field(default_factory=lambda: random.Random(0))

    def __iter__(self) -> Iterator[Damage]:
        base, given = self._base()
        if self.goal.wanted <= given:
            yield base
            return
        is_first = True
        while True:
            damage = self._next(base, given)
            if damage != base or is_first:
                yield damage
            # No other damage will do either, if some error that the subject wants was never seen.
            if damage == base or (self.goal.quoted - given).difference(*self._screened.values()):
                return
            if is_first and not self.goal.quoted:
                yield base  # The subject may overlook the sample's damage, and notice this.
            is_first = False
            self._used.update(self._screened.pop(fault) for fault in damage[len(base) :])

    def _base(self) -> tuple[Damage, Errors]:
        """Return the damage that all others build on, which is the best cut if one is due."""
        tried: dict[Damage, Errors] = {}
        for _ in range(_CUTS if self.goal.is_cut_off else 0):
            if (errors := self.decoder.errors(cut := (self.faults.cut(),))) is not None:
                tried[cut] = errors
                if self.goal.is_met_by(errors):
                    break
        if not tried:
            return (), self.decoder.errors(()) or Errors()
        return min(tried.items(), key=lambda pair: self.goal.distance(pair[1]))

    def _next(self, base: Damage, given: Errors) -> Damage:
        self._screen_until_found(self.goal.wanted - given)
        tried = {base: given}
        for _ in range(_COMBINATIONS):
            damage = (*base, *self._combination(self.goal.wanted - given))
            if damage not in tried and (errors := self.decoder.errors(damage)) is not None:
                tried[damage] = errors
                if self.goal.is_met_by(errors):
                    break
        # Of equals the last wins, since concealed damage gives no more errors than none does.
        return min(reversed(tried), key=lambda damage: self.goal.distance(tried[damage]))

    def _screen_until_found(self, wanted: Errors) -> None:
        """Screen a round, and more while some wanted error comes only with foreign ones."""
        # Errors that the subject does not repeat may not matter to it, so they get few rounds.
        patience = _FRUITLESS_ROUNDS if self.goal.quoted else self._fruitless + 1
        missing = wanted
        while missing and self._fruitless < patience:
            for track in self.faults.tracks_named_in(missing):
                self._screened |= self.decoder.screen(track, self._round(track, missing))
            found = (each for each in self._screened.values() if each <= self.goal.errors)
            before, missing = missing, wanted.difference(*found)
            self._fruitless += missing == before

    def _round(self, track: int, missing: Errors) -> list[Fault]:
        """Return new faults, of which up to half are like those that came near a missing error."""
        near = [
            fault
            for fault, errors in self._screened.items()
            if errors & missing and isinstance(fault, Overwritten) and fault.track == track
        ]
        count = self.decoder.batch
        alike = self._chance.choices(near, k=count // 2) if near else []
        return [
            *(replace(fault, seed=self.faults.seed()) for fault in alike),
            *(self.faults.in_track(track) for _ in range(count - len(alike))),
        ]

    def _combination(self, wanted: Errors) -> Iterator[Fault]:
        """Yield few faults, each in a packet of its own, that together give the wanted errors."""
        is_strict = self.goal.quoted == self.goal.errors
        pool = [
            (fault, errors)
            for fault, errors in self._screened.items()
            if errors <= self.goal.errors or not is_strict
        ]
        self._chance.shuffle(pool)
        while pool := [(fault, errors) for fault, errors in pool if errors & wanted]:
            chosen, errors = min(pool, key=lambda pair: self._cost(pair[1], wanted))
            yield chosen
            wanted -= errors
            pool = [pair for pair in pool if _place(pair[0]) != _place(chosen)]

    def _cost(self, errors: Errors, wanted: Errors) -> tuple[int, ...]:
        foreign, unwanted = errors - self.goal.errors, errors - self.goal.wanted
        return len(foreign), -len(errors & wanted), self._used[errors], len(unwanted)


def _place(fault: Fault) -> tuple[int, int] | Fault:
    return (fault.track, fault.packet) if isinstance(fault, PacketFault) else fault
