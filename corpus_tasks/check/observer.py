"""Runs one build on files, for tasks that must reach a verdict whatever goes wrong.

A failure is returned rather than reported. A subject on the host is run afresh, once in each call,
since no key covers all that it depends on. An image holds its whole build, so its results are kept
in the store. But an unexpected result is never taken from a cache, since the machine may have
caused it, and never from a batch.
"""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CorpusError, Stopped, TimedOut, Unavailable, explained
from corpus_tasks.messages import Message, joined
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import ONCE, Repeats
from corpus_tasks.stages.control import refusal_of
from corpus_tasks.stages.rerunning import observe_expecting, review, runner_for_fresh_runs
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from
from corpus_tasks.subjects.build_spec import BuildSpec
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.jobs import Enough
from corpus_tasks.workspace.workspace import Workspace

# This says whether a cached observation of the named file may be used without another run.
IsExpected = Callable[[str, Observation], bool]


@dataclass(slots=True)
class Observed:
    """The results of `Observer.observe`. Each file is in either `seen` or `failed`.

    Only if a `Watch` has ended the work can a file be in neither.
    """

    seen: dict[str, Observation] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)  # why, by name
    hung: set[str] = field(default_factory=set)  # those of `failed` that timed out twice

    def require_complete(self, consequence: str) -> None:
        if self.failed:
            lines = [f"{name}: {why}" for name, why in sorted(self.failed.items())]
            raise CorpusError(joined("\n", [*lines[:10], consequence]))


# This is told of each name once its result is final. It returns whether to end the work.
Watch = Callable[[str, Observed], bool]


@dataclass(frozen=True, slots=True)
class _Failure:
    why: str
    hung: bool = False


class Observer(Stage):
    """The stage that observes files with one build. An item is one content under one name."""

    name = "witnessed"
    verb = "observe"

    def __init__(self, workspace: Workspace, spec: BuildSpec) -> None:
        super().__init__(workspace)
        self.spec = spec
        self._asked: dict[str, dict[str, HashedFile]] = {}  # each item's files, by their names
        self._is_expected: IsExpected | None = None
        self._repeats: dict[str, Repeats] = {}  # of the items on which the subject is flaky
        self._outcomes: dict[str, Observation | _Failure] = {}
        self._ran: set[str] = set()  # the items that the subject was run on in this call
        self._observed = Observed()
        self._watch: Watch | None = None
        self._has_enough = False
        self._telling = threading.Lock()

    def observe(
        self,
        files: Mapping[str, HashedFile],
        is_expected: IsExpected | None = None,
        repeats: Callable[[str], Repeats] = lambda _: ONCE,
        *,
        watch: Watch | None = None,
    ) -> Observed:
        """Return what the build does to these files, or raise `Unavailable` if it cannot run.

        With `watch`, they start in the given order. Without `is_expected`, any cached result may
        stand, and no file runs in a batch, since no surprise could be told.
        """
        self._observed, self._watch, self._has_enough = Observed(), watch, False
        self._asked, self._is_expected, self._repeats = defaultdict(dict), is_expected, {}
        for name, file in files.items():
            self._asked[item := _item_of(file)][name] = file
            if repeats(name) != ONCE:
                self._repeats[item] = repeats(name)
                self._ran.discard(item)  # What an earlier call asked may have needed fewer runs.
        stale = self.stale(item for item in self._asked if item not in self._ran)
        due = {each.name for each in stale}
        self._outcomes |= dict.fromkeys(due, _Failure(Message("its run did not finish.")))
        self._tell_of([item for item in self._asked if item not in due])
        if not self._has_enough:
            self.run(stale, in_order=bool(watch))
        ran = {self._file(each.name): self._outcomes[each.name] for each in stale}
        review(
            self.workspace, self.spec, {f: o for f, o in ran.items() if isinstance(o, Observation)}
        )
        self._tell_of(self._asked)
        seen, failed = self._observed.seen, self._observed.failed
        return Observed(
            {name: seen[name] for name in files if name in seen},
            {name: failed[name] for name in files if name in failed},
            self._observed.hung,
        )

    def refusal(self, files: Mapping[str, HashedFile], observed: Observed) -> Message | None:
        """Return why these runs prove nothing, if the build fails on a healthy file alike."""
        seen = {files[name]: each for name, each in observed.seen.items()}
        return refusal_of(self.workspace, self.spec, seen, afresh=not self.spec.image)

    def keys(self) -> dict[str, str]:
        return dict.fromkeys(self._asked, key_from(*self.spec.key_parts))

    def is_forced(self, name: str) -> bool:
        return self.workspace.always or not self.spec.image or name in self._repeats

    def damage(self, name: str, last: Result) -> Stale | None:
        self._outcomes[name] = seen = parse(Observation, last.value, self.name)
        return (
            None if self._may_stand(name, seen) else Stale(name, last.key, "unexpected", fresh=True)
        )

    def work(self, stale: Stale) -> Work:
        runner, file = runner_for_fresh_runs(self.workspace, self.spec), self._file(stale.name)
        return Work(
            partial(self._run, runner, stale, file), file.size, min(self._asked[stale.name])
        )

    def _make(self, name: str, work: Work) -> None:
        super()._make(name, work)
        self._tell_of([name])
        if self._has_enough:
            raise Enough

    def _tell_of(self, items: Iterable[str]) -> None:
        """Add these items' results to what is returned, and tell the watch of each new one."""
        observed = self._observed
        with self._telling:
            for item, name in ((each, name) for each in items for name in self._asked[each]):
                if self._has_enough or name in observed.seen or name in observed.failed:
                    continue
                if isinstance(outcome := self._outcomes[item], Observation):
                    observed.seen[name] = outcome
                else:
                    observed.failed[name] = outcome.why
                    observed.hung.update([name] * outcome.hung)
                self._has_enough = bool(self._watch and self._watch(name, observed))

    def _run(self, runner: SubjectRunner, stale: Stale, file: HashedFile) -> Result | None:
        try:
            seen = None if stale.fresh else runner.cached(file)
            if not (seen and self._may_stand(stale.name, seen)):
                repeats = self._repeats.get(stale.name, ONCE)
                may_batch = self._is_expected and repeats == ONCE
                seen = observe_expecting(
                    self.workspace.executor,
                    partial(observe_repeatedly, file=file, repeats=repeats),
                    runner,
                    file,
                    partial(self._may_stand, stale.name) if may_batch else None,
                )
                self._ran.add(stale.name)
        except (Stopped, Unavailable):
            raise
        except (CorpusError, OSError) as error:
            self._outcomes[stale.name] = _Failure(explained(error), isinstance(error, TimedOut))
            self._ran.add(stale.name)
            return None
        self._outcomes[stale.name] = seen
        return Result(stale.key, render(seen)) if self.spec.image else None

    def _may_stand(self, item: str, seen: Observation) -> bool:
        is_expected = self._is_expected
        return not is_expected or all(is_expected(name, seen) for name in self._asked[item])

    def _file(self, item: str) -> HashedFile:
        return next(iter(self._asked[item].values()))


def observe_repeatedly(runner: SubjectRunner, file: HashedFile, repeats: Repeats) -> Observation:
    return repeats.observe(partial(observe_patiently, runner, file))


def observe_patiently(runner: SubjectRunner, file: HashedFile) -> Observation:
    """Run the subject afresh, and once more after a timeout, since the machine may be busy."""
    with contextlib.suppress(TimedOut):
        return runner.observe(file, fresh=True)
    return runner.observe(file, fresh=True)


def _item_of(file: HashedFile) -> str:
    """Return a key for all that a subject sees of a file."""
    return key_of(file.content_key, file.name)
