"""Derives an anchor's claim from the runs of two builds, and checks a later run against it."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Anchor, OutputClaim
from corpus_tasks.model.comparison import Change, Finding
from corpus_tasks.model.differences import Classes, changes_between, findings_in
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.output_changes import OutputChange, output_changes
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.model.shapes import shape_of


@dataclass(frozen=True, slots=True)
class Claim:
    """What the user asks an anchor to guard on one file.

    If it names nothing, it claims every decision and output in which the two builds differ.
    """

    file: str
    expect: tuple[str, ...]
    forbid: tuple[str, ...]  # findings, or changes of an output such as "audio 1 is now silent"
    note: str

    def drawn(
        self, broken: Observation, fixed: Observation, classes: Classes
    ) -> tuple[Sequence[str], Sequence[str], OutputClaim | None]:
        """Return the findings to expect, those to forbid, and what is claimed of the outputs."""
        regression = changes_between(fixed, broken, classes).decisions
        if self.expect or self.forbid:
            named = [change for change in regression.outputs if str(change) in self.forbid]
            forbid = [word for word in self.forbid if word not in map(str, named)]
            return self.expect, forbid, _output_claim(fixed.outputs, named)
        # An anchor outlives many versions, each of which may reword a message.
        lasting = [
            each for each in (*regression.lost, *regression.gained) if not each.kind.is_message
        ]
        claimed = (
            lasting if lasting or regression.outputs else [*regression.lost, *regression.gained]
        )
        expect = [str(finding) for finding in regression.lost if finding in claimed]
        forbid = [str(finding) for finding in regression.gained if finding in claimed]
        return expect, forbid, _output_claim(fixed.outputs, regression.outputs)


def same_claim_on(claim: OutputClaim | None, fixed: Observation) -> OutputClaim | None:
    """Return the claim for another file, on which the fixed build did this."""
    return claim and claim.model_copy(update={"outputs": fixed.outputs or ()})


def as_written_by(claim: OutputClaim | None, broken: Observation) -> OutputClaim | None:
    """Return the part of a claim that this run fails, in no words but those of its own outputs."""
    if not claim:
        return None
    changes = output_changes(claim.outputs, broken.outputs or ())
    return _output_claim(claim.outputs, [each for each in changes if _concerns(each, claim)])


def as_shown_by(words: Sequence[str], seen: Observation, classes: Classes) -> tuple[str, ...]:
    """Return the findings of this run that these words name, without what a user typed."""
    findings = findings_in(seen, classes)
    return tuple(str(each) for each in findings if any(_holds({each}, word) for word in words))


def breaches(
    anchor: Anchor, written: OutputClaim | None, seen: Observation, classes: Classes
) -> list[Message]:
    """Return each way in which a run fails the anchor. `written` is its claim for that file."""
    findings = findings_in(seen, classes)
    lacking = (word for word in anchor.expect if not _holds(findings, word))
    shown = (word for word in anchor.forbid if _holds(findings, word))
    found = [Message("lacks '{word}'", word=word) for word in lacking]
    found += [Message("shows '{word}'", word=word) for word in shown]
    if written:
        changes = output_changes(written.outputs, seen.outputs or ())
        wrong = [each for each in changes if _concerns(each, written)]
        found += Change(outputs=tuple(wrong)).output_sentences()
    return found


def never_shown(anchor: Anchor, seen: Observation, classes: Classes) -> list[str]:
    """Return the forbidden words that this run does not have."""
    return [word for word in anchor.forbid if not _holds(findings_in(seen, classes), word)]


def _output_claim(fixed: Outputs | None, changes: Sequence[OutputChange]) -> OutputClaim | None:
    if not changes:
        return None
    return OutputClaim(
        outputs=fixed or (),
        facts=tuple((change.file, change.fact) for change in changes),
        forbidden=tuple(Change(outputs=tuple(changes)).output_sentences()),
    )


def _concerns(change: OutputChange, claim: OutputClaim) -> bool:
    """Return whether a claimed fact has changed, or is gone with its track or its file."""
    return any(
        change.file == file and (change.fact == "file" or f"{fact} ".startswith(f"{change.fact} "))
        for file, fact in claim.facts
    )


def _holds(findings: Set[Finding], word: str) -> bool:
    """Return whether `word` names one of the findings.

    A finding may be named with or without its kind, and a message with its numbers left in.
    """
    return any(
        {word, shape_of(word) if finding.kind.is_message else word} & {finding.word, str(finding)}
        for finding in findings
    )
