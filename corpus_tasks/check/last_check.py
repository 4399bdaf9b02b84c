"""Keeps the newest verdicts of `check`, and tells the report where a build stands.

What the check saw is kept with its verdict, so that its behaviour can be judged anew under the
policy and the classes that are in force when the report is made.
"""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from corpus_tasks.check.baseline import as_side
from corpus_tasks.check.checks.context import CheckContext
from corpus_tasks.check.compare import compare
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.policies import POLICIES
from corpus_tasks.engine.hashing import hash_bytes, key_of
from corpus_tasks.engine.store import Result, Store
from corpus_tasks.errors import CorpusError
from corpus_tasks.model.baseline import Pinned
from corpus_tasks.model.build import Build
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.comparison import Comparison, Side
from corpus_tasks.model.value import Value
from corpus_tasks.model.verdict import Check, Outcome, Verdict

_STAGE = "verdict"
# Images are checked under many tags, and the newest counts. On the host there is only one build.
_NEWEST = "newest"
_BEHAVIOUR = "behaviour"


class _Record(Value):
    """A verdict as it is stored, with what is needed to judge it again."""

    ended: float
    verdict: Verdict
    build: Build | None  # None if the check could not identify the build
    generation: str
    baseline: str  # a hash of the baseline and the anchors
    clips: str  # a hash of the clips and the twins
    seen: Pinned
    unwaived: Check | None  # `behaviour` with only what no policy waives, such as a hang


@dataclass(frozen=True, slots=True)
class LastCheck:
    """The newest verdict on a build, under today's policy."""

    ended: datetime
    verdict: Verdict
    build: Build | None
    policy: str
    comparison: Comparison | None


def record_check(context: CheckContext, verdict: Verdict) -> None:
    """Keep this verdict for the report, if the check was whole."""
    build = context.observer.spec.build if verdict.build else None
    if verdict.left_out:
        if build and verdict.named(Outcome.FAIL):
            _withdraw_pass(context.workspace.store, build)
        return
    baseline, clips = _state_of(context)
    record = _Record(
        ended=time.time(),
        verdict=verdict,
        build=build,
        generation=build.generation if build else "",
        baseline=baseline,
        clips=clips,
        seen=context.seen,
        unwaived=context.unwaived,
    )
    result = Result("", render(record))
    for name in (_NEWEST, *([build.id] if build else [])):
        context.workspace.store.commit(_STAGE, name, result)


def last_check(corpus_files: CorpusFiles, reference: Build | None) -> LastCheck | None:
    """Return the newest verdict on this baseline. On the host, it must be on this build too."""
    on_host = reference is not None and not reference.image
    names = (_NEWEST, reference.id) if reference and on_host else (_NEWEST,)
    baseline, clips = _state_of(corpus_files)
    for name in names:
        if not (stored := corpus_files.workspace.store.latest(_STAGE, name)):
            continue
        record = parse(_Record, stored.value, "the last verdict")
        build = record.build
        if reference and on_host and build and not build.image and build.id != reference.id:
            continue
        if record.baseline != baseline:
            return None
        judged = _judged_anew(corpus_files, record)
        is_outdated = record.clips != clips or bool(
            reference
            and build
            and build.id == reference.id
            and record.generation != reference.generation
        )
        # A failure stands until a check passes. A pass holds only for what was checked.
        return None if is_outdated and not judged.verdict.checks_failed else judged
    return None


def _withdraw_pass(store: Store, build: Build) -> None:
    """Drop an earlier pass of a build that has now failed on a part of the files."""
    for name in (_NEWEST, build.id):
        if stored := store.latest(_STAGE, name):
            record = parse(_Record, stored.value, "the last verdict")
            if record.build and record.build.id == build.id and not record.verdict.checks_failed:
                store.retire(_STAGE, [name])


def _judged_anew(corpus_files: CorpusFiles, record: _Record) -> LastCheck:
    settings, verdict, comparison = corpus_files.workspace.settings.check, record.verdict, None
    if (seen := record.seen.files) and (unwaived := record.unwaived):
        after = Side(
            "the build under test",
            {entry.file: entry for entry in seen},
            digests={entry.file: entry.key for entry in seen},
        )
        comparison = compare(as_side(corpus_files.baselines.current), after, settings.classes)
        regressions = tuple(POLICIES[settings.policy](comparison))
        checks = (
            _with_regressions(unwaived, regressions) if check.name == _BEHAVIOUR else check
            for check in verdict.checks
        )
        verdict = Verdict.of(verdict.task, checks, verdict.build)
    return LastCheck(
        datetime.fromtimestamp(record.ended, UTC),
        verdict,
        record.build,
        settings.policy,
        comparison,
    )


def _with_regressions(unwaived: Check, regressions: tuple[str, ...]) -> Check:
    outcome = Outcome.FAIL if regressions else unwaived.outcome
    return Check(name=_BEHAVIOUR, outcome=outcome, findings=(*regressions, *unwaived.findings))


def _state_of(corpus_files: CorpusFiles) -> tuple[str, str]:
    """Return a hash of the baseline, and one of the clips and twins, or none on an error."""
    try:
        baselines = corpus_files.baselines
        parts = (baselines.current, *baselines.anchors)
        twins = {name: twin.digest for name, twin in corpus_files.twins.items()}
        files = key_of(corpus_files.clip_digests.of | twins)
        return hash_bytes(b"".join(map(render, parts))), files
    except (CorpusError, OSError):
        return "", ""
