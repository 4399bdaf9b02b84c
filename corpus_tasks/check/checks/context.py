"""Holds the context that every check is given, and the functions that make its outcome."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.observer import Observer
from corpus_tasks.messages import public
from corpus_tasks.model.baseline import Pinned
from corpus_tasks.model.comparison import Comparison
from corpus_tasks.model.verdict import Check, Outcome
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.entries import Entries
from corpus_tasks.workspace.builds import Choice


@dataclass
class CheckContext(CorpusFiles):
    """The workspace's files and the options of one `check`, shared by all of its checks."""

    choice: Choice
    policy: str | None  # in place of the one in the settings
    confirm: bool
    # `behaviour` sets these for the report: what it saw, and its outcome before any policy.
    seen: Pinned = field(default_factory=Pinned)
    unwaived: Check | None = None
    comparison: Comparison | None = None

    @cached_property
    def rules_key(self) -> Callable[[str], str]:
        """The function that gives a sample's rules key, as `reduce` works it out.

        Nothing else of `Clips` is used, since that would pin the reference build.
        """
        return Clips(Entries(self.workspace)).rules_key

    @cached_property
    def observer(self) -> Observer:
        """The observer of the build under test."""
        return Observer(self.workspace, self.workspace.builds.under_test(self.choice))


def judged(
    summary: str,
    findings: Iterable[str] = (),
    *,
    cure: str = "",
    notes: Iterable[str] = (),
    unfinished: Iterable[str] = (),
) -> Check:
    """Return a check that any finding fails, and that any `unfinished` work keeps from passing.

    The summary and the cure must hold nothing private. Other lines are shown in CI as far as they
    are messages.
    """
    findings, unfinished = tuple(findings), tuple(unfinished)
    outcome = Outcome.FAIL if findings else Outcome.COULD_NOT_TELL if unfinished else Outcome.PASS
    return Check(
        name="",
        outcome=outcome,
        summary=public(summary),
        findings=findings + unfinished,
        notes=tuple(notes),
        cure=public(cure if findings else ""),
    )


def skipped(why: str, notes: Iterable[str] = ()) -> Check:
    return Check(name="", outcome=Outcome.SKIPPED, summary=public(why), notes=tuple(notes))


def tally(**counts: int) -> str:
    """Return counts in words, as in "3 clips, 1 fixture". A count of zero is left out."""
    words = (f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items() if n)
    return ", ".join(words) or "none"
