"""Sums up several runs of one build on one file, in which findings may come and go."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from corpus_tasks.model.codes import by_message, lost_codes
from corpus_tasks.model.comparison import Kind
from corpus_tasks.model.differences import findings_in
from corpus_tasks.model.observation import Observation

_NAMES = ("state", "detections", "warnings", "error_shapes", "verify_errors", "decode_subtypes")


def combined(runs: Sequence[Observation]) -> Observation:
    """Return one observation with all that these single runs showed, and how often."""
    if len(runs) == 1:
        return runs[0]
    times = Counter(each for run in runs for each in findings_in(run) if each.kind != Kind.CLASS)
    # The outputs are of one run, which is chosen so that chance has little say in it.
    fullest = max(runs, key=lambda run: (run.result, len(findings_in(run)), run.state))
    words = {name: {word for run in runs for word in getattr(run, name)} for name in _NAMES}
    words["codes"] = steady_codes({code for run in runs for code in run.codes}, runs)
    failed = [run.failed_operation for run in runs if run.failed_operation]
    return fullest.model_copy(
        update={name: tuple(sorted(held)) for name, held in words.items()}
        | {
            "result": all(run.result for run in runs),
            "ignored": any(run.ignored for run in runs),
            "failed_operation": min(failed, default=None),
            "runs": len(runs),
            "unstable": tuple(sorted((str(f), n) for f, n in times.items() if n < len(runs))),
        }
    )


def steady_codes(codes: Collection[str], runs: Sequence[Observation]) -> set[str]:
    """Return these codes, without those of a message whose codes differ between the runs."""
    shown = {code for run in runs for code in run.codes}
    varying = by_message(code for run in runs for code in lost_codes(shown, run.codes))
    groups = by_message(codes).items()
    return {code for message, group in groups if message not in varying for code in group}


def unstable_names(seen: Observation) -> frozenset[str]:
    """Return the findings that come and go, as in "warning: slow read"."""
    return frozenset(name for name, _ in seen.unstable)


@dataclass(frozen=True, slots=True)
class Repeats:
    """How often to run a subject that is known to be flaky on a file."""

    most: int = 1
    until: frozenset[str] = frozenset()  # fewer will do once each of these has come and gone

    def observe(self, run: Callable[[], Observation]) -> Observation:
        """Return what the runs showed together."""
        runs = [run()]
        while len(runs) < self.most and not self._is_settled(runs):
            runs.append(run())
        return combined(runs)

    def _is_settled(self, runs: Sequence[Observation]) -> bool:
        return bool(self.until) and self.until <= unstable_names(combined(runs))


ONCE = Repeats()
