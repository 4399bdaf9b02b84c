"""The model of what `check` and `doctor` conclude. It passes only if `checks_failed` is empty."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Literal, Self

from pydantic import Field, SkipValidation

from corpus_tasks.messages import Message
from corpus_tasks.model.value import Value, absent_by_default

# Validation would make a plain string of a `Message`, and so hide it in CI.
_Text = SkipValidation[str]


class Outcome(StrEnum):
    """The way in which one check ended."""

    PASS = "pass"
    FAIL = "fail"
    SKIPPED = "skipped"  # there is nothing of the kind here
    COULD_NOT_TELL = "could-not-tell"  # the work could not be done, which is never a pass


class Check(Value):
    """The result of one named check."""

    name: str
    outcome: Outcome
    summary: _Text = ""  # one line: what was looked at, or why it was skipped
    findings: tuple[_Text, ...] = ()  # what is wrong
    notes: tuple[_Text, ...] = ()  # worth reading, but no reason to fail
    cure: _Text = ""

    @property
    def failed(self) -> bool:
        return self.outcome in (Outcome.FAIL, Outcome.COULD_NOT_TELL)

    def reworded(self, change: Callable[[str], str]) -> Self:
        texts = {
            "summary": change(self.summary),
            "findings": tuple(map(change, self.findings)),
            "notes": tuple(map(change, self.notes)),
            "cure": change(self.cure),
        }
        return self.model_copy(update=texts)


class Verdict(Value):
    """The results of all the checks of one task, and whether they pass as a whole."""

    version: Literal[1] = Field(default=1, alias="schema")
    verdict: Literal["pass", "fail"]
    checks_failed: tuple[str, ...]  # includes those that could not tell
    task: str
    build: _Text = ""
    checks: tuple[Check, ...]
    left_out: str = absent_by_default("")  # what a whole check would also have run

    @classmethod
    def of(cls, task: str, checks: Iterable[Check], build: str = "", left_out: str = "") -> Self:
        checks = tuple(checks)
        failed = tuple(check.name for check in checks if check.failed)
        verdict: Literal["pass", "fail"] = "fail" if failed else "pass"
        return cls(
            verdict=verdict,
            checks_failed=failed,
            task=task,
            build=Message(build),
            checks=checks,
            left_out=left_out,
        )

    def named(self, outcome: Outcome) -> list[str]:
        return [check.name for check in self.checks if check.outcome is outcome]

    def reworded(self, change: Callable[[str], str]) -> Self:
        """Return a copy with `change` applied to all free text, but not to what scripts read."""
        checks = tuple(check.reworded(change) for check in self.checks)
        return self.model_copy(update={"checks": checks, "build": change(self.build)})
