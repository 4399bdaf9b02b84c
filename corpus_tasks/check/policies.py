"""Decides which differences from the baseline are regressions. A rewording never is one."""

from collections.abc import Callable, Iterator

from corpus_tasks.check.corpus_files import about
from corpus_tasks.messages import Message
from corpus_tasks.model.comparison import Change, Comparison

_TOTAL_TOLERANCE_PERCENT = 20


def strict(comparison: Comparison) -> Iterator[Message]:
    """Yield every file on which a decision, a message or an output changed."""
    for group in comparison.decisions:
        yield from (about(name, str(group.change)) for name in group.files)


def staging(comparison: Comparison) -> Iterator[Message]:
    """Yield each changed output, each finding that more than doubled, and a large change in all.

    Outputs are not counted as findings are, since a baseline has no silent track to double.
    """
    for group in comparison.decisions:
        if outputs := failing_part("staging", group.change):
            yield from (about(name, str(outputs)) for name in group.files)
    for count in comparison.counts:
        if count.more_than_doubled:
            moved = f"its count went from {count.before:,} to {count.after:,}"
            yield Message("{finding}: " + moved, finding=str(count.finding))
    before = sum(count.before for count in comparison.counts)
    after = sum(count.after for count in comparison.counts)
    if abs(after - before) * 100 > before * _TOTAL_TOLERANCE_PERCENT:
        yield Message(
            f"the total of findings went from {before:,} to {after:,}, "
            f"which is over {_TOTAL_TOLERANCE_PERCENT}%"
        )


def failing_part(policy: str, change: Change) -> Change:
    """Return the part of one file's change that fails a policy, whatever the other files do."""
    return change if policy == "strict" else Change(outputs=change.outputs)


POLICIES: dict[str, Callable[[Comparison], Iterator[Message]]] = {
    "strict": strict,
    "staging": staging,
}
