"""Keys whose parts can be told apart, so that a rebuild can say why."""

from dataclasses import dataclass
from operator import itemgetter

from corpus_tasks.engine.store import FORGOTTEN, Result

# 96 bits of each hash: short keys load faster, and no corpus comes near a collision.
_shortened = itemgetter(slice(24))


@dataclass(frozen=True, slots=True)
class Stale:
    name: str
    key: str
    why: str
    fresh: bool = False  # the user asked for it to be done again, past the cache


def key_from(*hashes: str) -> str:
    return " ".join(map(_shortened, hashes))


def staleness(
    name: str, key: str, last: Result | None, reasons: tuple[str, ...], *, always: bool
) -> Stale | None:
    """`reasons` says, for each part of the key, what a change of it means."""
    if always:
        return Stale(name, key, "asked for", fresh=True)
    if last is None:
        return Stale(name, key, "new")
    if last.key == key:
        return None
    if last.key == FORGOTTEN:
        return Stale(name, key, "forgotten", fresh=True)
    parts = zip(reasons, last.key.split(), key.split(), strict=False)
    return Stale(name, key, next((why for why, old, new in parts if old != new), "changed"))
