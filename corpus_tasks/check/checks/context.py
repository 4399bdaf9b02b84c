"""Holds the context that every check is given, and the functions that make its outcome."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.likeliest import likeliest_first
from corpus_tasks.check.observer import Observer
from corpus_tasks.check.parts import PartFiles, find_among, parts_of
from corpus_tasks.errors import WrongCall
from corpus_tasks.messages import Message, public
from corpus_tasks.model.baseline import Pinned
from corpus_tasks.model.comparison import Comparison
from corpus_tasks.model.verdict import Check, Outcome
from corpus_tasks.stages.clips import Clips
from corpus_tasks.stages.entries import Entries
from corpus_tasks.workspace.builds import Choice

# So many failures of one check are told as they come. The verdict has them all.
_MOST_TOLD = 20


@dataclass(frozen=True, slots=True)
class Scope:
    """The options that let a check leave something out."""

    quick: bool = False
    fail_fast: bool = False
    samples: tuple[str, ...] = ()  # as they were typed

    def __post_init__(self) -> None:
        if self.quick and self.samples:
            raise WrongCall(Message("--quick and --sample both choose the files. Pass only one."))


@dataclass
class CheckContext(CorpusFiles):
    """The workspace's files and the options of one `check`, shared by all of its checks."""

    choice: Choice
    policy: str | None  # in place of the one in the settings
    confirm: bool
    scope: Scope = field(default_factory=Scope)
    # `behaviour` sets these for the report: what it saw, and its outcome before any policy.
    seen: Pinned = field(default_factory=Pinned)
    unwaived: Check | None = None
    comparison: Comparison | None = None
    not_reached: set[str] = field(default_factory=set)  # the chosen files that did not get a run
    _not_chosen: set[str] = field(default_factory=set)
    _told: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    @cached_property
    def parts(self) -> list[PartFiles]:
        return parts_of(self)

    @cached_property
    def chosen(self) -> list[str]:
        """The marked names of the accepted files to run, in their order."""
        if self.scope.samples:
            accepted = {name for part in self.parts for name in part.accepted}
            if not accepted:
                raise WrongCall(Message("nothing is accepted. Run `doit`, then `doit accept`."))
            named = (find_among(self.workspace, each, accepted) for each in self.scope.samples)
            names = [*dict.fromkeys(named)]
        else:
            first, rest = likeliest_first(self, self.parts)
            names = first if self.scope.quick else first + rest
        self._not_chosen = {name for part in self.parts for name in part.runnable()} - {*names}
        return names

    @property
    def left_out(self) -> set[str]:
        """The accepted files that a whole check would have run, and this one has not."""
        return self._not_chosen | self.not_reached

    @property
    def policy_name(self) -> str:
        """The policy in force. Named files have no counts that `staging` could judge."""
        return self.policy or (
            "strict" if self.scope.samples else self.workspace.settings.check.policy
        )

    def tell(self, check: str, finding: str) -> None:
        """Tell of a failure at once, since the verdict may be minutes away."""
        told = self._told[check]
        if finding not in told and len(told) < _MOST_TOLD and not self.scope.samples:
            told.add(finding)
            self.workspace.journal.note(Message(f"FAIL {check}: {{finding}}", finding=finding))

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
