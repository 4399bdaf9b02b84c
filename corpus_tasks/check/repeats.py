"""Decides how often each task runs a flaky subject, so that no verdict rests on one toss.

A steady subject runs once on each file.
"""

import contextlib
from collections.abc import Callable

from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.errors import BadFile
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import ONCE, Repeats, unstable_names

# After 16 runs in the baseline, 32 can show that what came on half of them no longer comes.
_TO_PIN, _TO_CHECK = 16, 32
# These may be runs on a whole film.
_TO_ANCHOR = 12
# A file that has changed under the very build that was accepted gets these.
TO_DETECT = Repeats(8)


def for_checking(accepted: Observation) -> Repeats:
    """Return the runs for one accepted file: until all that came and went has done so again."""
    return Repeats(_TO_CHECK, unstable_names(accepted)) if accepted.unstable else ONCE


def for_accepting(corpus_files: CorpusFiles, *, has_varied: bool = False) -> Repeats:
    """Return the runs for every file, since a subject that is flaky on one may be so on any."""
    return Repeats(_TO_PIN) if has_varied or _is_flaky(corpus_files) else ONCE


def for_anchors(corpus_files: CorpusFiles) -> Repeats:
    """Return the runs that tell "never" from "not this time"."""
    return Repeats(_TO_ANCHOR) if _is_flaky(corpus_files) else ONCE


def for_bisecting(corpus_files: CorpusFiles, least: int) -> Callable[[Observation | None], Repeats]:
    """Return what gives the runs of each build on a file, from its entry in the baseline if any."""
    unknown = for_accepting(corpus_files).most

    def repeats(accepted: Observation | None) -> Repeats:
        if accepted and accepted.unstable:
            return Repeats(max(least, _TO_CHECK))
        is_shown_steady = accepted and accepted.runs > 1
        return Repeats(max(least, 1 if is_shown_steady else unknown))

    return repeats


def _is_flaky(corpus_files: CorpusFiles) -> bool:
    if any(entry.unstable for entry in corpus_files.accepted.files):
        return True
    with contextlib.suppress(BadFile):  # The check of the clips reports it.
        catalog = corpus_files.clip_catalog
        return bool(catalog and any(entry.flaky for entry in catalog.files))
    return False
