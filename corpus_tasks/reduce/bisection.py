"""The blind search, which halves a file's time and asks only whether the subject still agrees.

The file is a list of pieces that are enough together. The longest piece is halved, and a half is
dropped if the rest is still enough. If neither half can go, both stay as pieces of their own: that
is how faults far apart, a fault on the dividing line and a minimum length are all found. Taking
the longest first shrinks all sites in step, so a search that is cut short is still a good one.
"""

from collections.abc import Callable, Iterable

from corpus_tasks.model.windows import Window, merged

# A run is worth making only if it could drop this share of the time that is left.
_WORTHWHILE = 0.08


def shrink(
    start: Iterable[Window],
    enough: Callable[[tuple[Window, ...]], bool],
    *,
    shortest: float,
    confirm_start: Callable[[], bool] = lambda: True,
) -> tuple[Window, ...]:
    """Return the smallest part of `start` that the search finds to be `enough`.

    `start` itself is assumed to be enough, since it is the most costly candidate to judge. If
    neither half of it is enough, `confirm_start` is asked whether to go on.
    """
    pieces = list(start)
    confirmed = len(pieces) > 1
    for piece in list(pieces):
        rest = [other for other in pieces if other != piece]
        if rest and enough(merged(rest)):
            pieces = rest
    while True:
        longest = max(pieces, key=lambda piece: piece.seconds)
        total = sum(piece.seconds for piece in pieces)
        if longest.seconds / 2 < max(shortest, total * _WORTHWHILE):
            return merged(pieces)
        rest = [piece for piece in pieces if piece != longest]
        halves = _halves(longest, rest)
        half = next((half for half in halves if enough(merged([*rest, half]))), None)
        pieces = [*rest, half] if half else [*rest, *halves]
        if not (half or confirmed or confirm_start()):
            return merged(pieces)
        confirmed = True


def _halves(piece: Window, rest: list[Window]) -> list[Window]:
    """Return both halves. One that adjoins another piece is first, since they may share a fault."""
    middle = (piece.start + piece.end) / 2
    halves = [Window(piece.start, middle), Window(middle, piece.end)]
    return halves[::-1] if any(other.start == piece.end for other in rest) else halves
