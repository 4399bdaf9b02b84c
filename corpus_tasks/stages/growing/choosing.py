"""Decides which files of a library are worth a run, and which a place in the corpus.

A library has thousands of combinations of traits and clues, but only some dozens of them singly.
So the subject runs on a few files that between them have each one that the corpus lacks, and not
on a file of each combination.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from math import inf
from statistics import median_low

from corpus_tasks.model.cover import cheapest_cover
from corpus_tasks.model.traits import is_language, is_picture_size

_TRAIT = "trait: "
# By default the subject runs on fewer than one file in this many, but may always run on a few.
_FILES_FOR_A_RUN = 50
_FEW_RUNS = 10


def telling(traits: Iterable[str]) -> set[str]:
    """Return the traits that can make a file new, each with its kind in front."""
    return {_TRAIT + trait for trait in traits if not is_picture_size(trait)}


def fewest_with(holds: Mapping[str, Set[str]], sizes: Mapping[str, int]) -> list[str]:
    """Return a few small files that hold everything. Each counts as its size and a typical one."""
    typical = median_low(sizes.values() or [0]) + 1
    return cheapest_cover(holds, {name: sizes[name] + typical for name in holds})


def promising(
    signs: Mapping[str, Set[str]], known: Set[str], sizes: Mapping[str, int]
) -> list[str]:
    """Return a few files that hold every trait and clue that is not known, the rarest first.

    Languages do not count as rare: a library has many, and a tool treats most of them alike.
    """
    unknown = {name: held - known for name, held in signs.items()}
    holders = Counter(sign for held in unknown.values() for sign in held)

    def rarity(name: str) -> tuple[float, int]:
        others = (sign for sign in unknown[name] if not is_language(sign.removeprefix(_TRAIT)))
        return min(map(holders.__getitem__, others), default=inf), sizes[name]

    return sorted(fewest_with(unknown, sizes), key=rarity)


def within_default_budget(
    ranked: Sequence[str], *, files: int, already_run: int, newcomers: Collection[str]
) -> list[str]:
    """Return the files to run when the user has set no budget.

    The budget is for all scans of a library together, so that a second one does not go on where
    the first chose to stop. Files that have come since then get a few runs even so.
    """
    left = max(max((files - 1) // _FILES_FOR_A_RUN, _FEW_RUNS) - already_run, 0)
    late = [name for name in ranked[left:] if already_run and name in newcomers]
    return [*ranked[:left], *late[: max(_FEW_RUNS - left, 0)]]
