"""Which differences from the baseline count as a regression. Wording never does."""

from collections.abc import Callable, Iterator

from corpus_tasks.model.comparison import Comparison

_TOTAL_TOLERANCE_PERCENT = 20


def strict(comparison: Comparison) -> Iterator[str]:
    """Any changed decision or error class."""
    for group in comparison.decisions:
        yield from (f"{name}: {group.change}" for name in group.files)


def staging(comparison: Comparison) -> Iterator[str]:
    """A finding that more than doubled, which a new one has, or a large move of the total."""
    for count in comparison.counts:
        if count.more_than_doubled:
            yield f"{count.finding}: its count went from {count.before:,} to {count.after:,}"
    before = sum(count.before for count in comparison.counts)
    after = sum(count.after for count in comparison.counts)
    if abs(after - before) * 100 > before * _TOTAL_TOLERANCE_PERCENT:
        yield (
            f"the total of findings went from {before:,} to {after:,}, "
            f"which is over {_TOTAL_TOLERANCE_PERCENT}%"
        )


POLICIES: dict[str, Callable[[Comparison], Iterator[str]]] = {"strict": strict, "staging": staging}
