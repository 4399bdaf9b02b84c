"""Says why a search found no clip, and what the user can try next."""

from corpus_tasks.reduce.search import Search
from corpus_tasks.reduce.trial import Refusal

_REGION = "If you know where the bug is, give the sample a `regions` rule"


def why_whole(search: Search, sample_bytes: int) -> str:
    """Return the reason that a sample is kept whole, with the next step."""
    matching = [trial for trial in search.trials if trial.grade and trial.size < sample_bytes]
    failed = [trial for trial in search.trials if not trial.grade]
    closest = min(failed, key=lambda trial: trial.distance, default=None)
    if matching:
        share = min(trial.size for trial in matching) / sample_bytes
        cause = (
            f"the smallest clip that matches has {share:.0%} of its size, which gains too little"
        )
    else:
        cause = f"no smaller clip matches: {closest.why}" if closest else "nothing was tried"
    if search.limit_reached:
        return f"{cause}; {search.limit_reached}. Raise that limit under [reduce]. {_REGION}."
    if closest and closest.refusal is Refusal.CANNOT_CUT:
        return f"{cause}. Put a clip of your own into reduced/, and it is proved like any other."
    return f"{cause}. {_REGION}, or an `accept` rule if the difference does not matter."
