"""Chooses a cheap set of files that together hold all that a larger set holds."""

import heapq
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Set


def cheapest_cover(
    holds: Mapping[str, Set[Hashable]], cost: Mapping[str, float], keep: Collection[str] = ()
) -> list[str]:
    """Return a cheap set of the names that holds everything: `keep` first, then the best buys.

    It picks greedily by the cost for each new item, then drops names that became redundant. The
    true optimum is NP-hard to find.
    """
    kept = sorted(holds.keys() & keep)
    left = {item for held in holds.values() for item in held}
    left.difference_update(*(holds[name] for name in kept))
    queue = [(cost[name] / len(held), name) for name, held in holds.items() if held]
    heapq.heapify(queue)
    chosen = []
    while left:
        price, name = heapq.heappop(queue)
        if not (new := left.intersection(holds[name])):
            continue
        # A price only rises as others are chosen, so one that is still right is the lowest.
        if (now := cost[name] / len(new)) > price:
            heapq.heappush(queue, (now, name))
        else:
            chosen.append(name)
            left -= new
    holders = Counter(item for name in (*kept, *chosen) for item in holds[name])
    for name in sorted(chosen, key=lambda name: -cost[name]):
        if all(holders[item] > 1 for item in holds[name]):
            chosen.remove(name)
            holders.subtract(holds[name])
    return [*kept, *chosen]
