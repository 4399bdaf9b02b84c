"""Follows files by their content from one set of names to another."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

# This maps each name to the hashes that it is known by: the file's own, and a clip's sample's.
Contents = Mapping[str, Set[str]]


def known_by(*digests: str | None) -> frozenset[str]:
    """Return those of these hashes that are known."""
    return frozenset(filter(None, digests))


def renames(old: Contents, new: Contents) -> dict[str, str]:
    """Return the new name of each old one whose content has moved.

    No two names lead to one, and none leads to an old name that stays where it is.
    """
    staying = {name for name in old.keys() & new.keys() if not old[name].isdisjoint(new[name])}
    holders = defaultdict(list)
    for name in sorted(new.keys() - staying):
        for digest in new[name]:
            holders[digest].append(name)
    moves: dict[str, str] = {}
    taken = set()
    for name in sorted(old.keys() - staying):
        free = [each for digest in old[name] for each in holders[digest] if each not in taken]
        if free:
            moves[name] = _likeliest(name, free)
            taken.add(moves[name])
    while blocked := [name for name, to in moves.items() if to in old and to not in moves]:
        for name in blocked:
            del moves[name]
    return moves


def _likeliest(name: str, copies: Iterable[str]) -> str:
    """Return the copy that has kept the base name, or else the first."""
    return min(copies, key=lambda copy: (copy.rpartition("/")[2] != name.rpartition("/")[2], copy))
