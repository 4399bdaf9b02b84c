"""The ways in which a sample's reduction can end, with what each means and what to do about it."""

from dataclasses import dataclass

from corpus_tasks.report.clips import is_whole, outcome
from corpus_tasks.report.html.evidence import Sample
from corpus_tasks.report.html.groups import Tone


@dataclass(frozen=True, slots=True)
class SampleOutcome:
    """One outcome. Those that have a meaning are listed under "Needs attention"."""

    tone: Tone
    meaning: str = ""  # it follows a count of samples
    next_step: str = ""


# Those that need attention most come first.
OUTCOMES = {
    "failed": SampleOutcome(
        "bad",
        "with no proven clip",
        "Mend the cause, and run `doit` again. It redoes only what is missing.",
    ),
    "flaky": SampleOutcome(
        "warn",
        "on which the subject is flaky",
        "Runs on the same bytes differ. `doit explain PATH` gives the command that repeats one. "
        "Mend the subject, or run `doit accept`, which records how often each finding comes.",
    ),
    "kept whole": SampleOutcome(
        "warn", "kept whole", "`doit explain PATH` shows each candidate, and what it lacked."
    ),
    "relaxed": SampleOutcome(
        "warn",
        "whose clip needs an accept rule",
        "The rule allows just this difference. Remove it, and `doit` looks for an exact clip.",
    ),
    "covering": SampleOutcome(
        "warn",
        "whose clip differs a little",
        "It has every finding. `doit reduce --shrink --sample PATH` looks for an exact clip again.",
    ),
    "skipped": SampleOutcome(
        "plain",
        "skipped by a rule",
        "Nothing checks a skipped sample. To bring it back, remove its `skip` rule and run `doit`.",
    ),
    "whole copy": SampleOutcome("plain"),
    "exact": SampleOutcome("good"),
}


def outcome_of(sample: Sample) -> str:
    if not sample.clip:
        return "skipped" if sample.skipped else "failed"
    word = outcome(sample.clip)
    return "whole copy" if word == "exact" and is_whole(sample.clip) else word


def why(sample: Sample) -> str:
    """Return the reason why the sample's outcome is not exact, or ""."""
    if not (clip := sample.clip):
        return sample.skipped or sample.trouble
    return clip.reason or sample.difference or "; ".join(clip.flaky)
