"""What one build does to files, for tasks that must reach a verdict whatever goes wrong.

A failure is handed back rather than reported. A subject on the host is run afresh, once in each
call, since no key covers all that it rests on. An image is all there is to its build, so what it
did is kept in the store; but a result that is not the expected one is never taken from a cache,
since the machine may have caused it.
"""

import contextlib
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from corpus_tasks.corpus.control import refusal_of
from corpus_tasks.corpus.jobs import Batch, Job
from corpus_tasks.corpus.rerunning import lab_for_fresh_runs, review
from corpus_tasks.corpus.staleness import key_from, staleness
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CorpusError, Stopped, TimedOut, Unavailable, explained
from corpus_tasks.messages import Message, joined
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.lab import Lab, Specimen

STAGE = "witnessed"

# Says whether a cached observation of the file with this name may stand without another run.
IsExpected = Callable[[str, Observation], bool]


@dataclass(slots=True)
class Testimony:
    """Each file that was asked about is in `seen` or in `failed`."""

    seen: dict[str, Observation] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)  # why, by name
    hung: set[str] = field(default_factory=set)  # those of `failed` that timed out twice

    def require_complete(self, consequence: str) -> None:
        if self.failed:
            lines = [f"{name}: {why}" for name, why in sorted(self.failed.items())]
            raise CorpusError(joined("\n", [*lines[:10], consequence]))


@dataclass(frozen=True, slots=True)
class _Failure:
    why: str
    hung: bool = False


@dataclass
class Witness:
    workspace: Workspace
    blueprint: Blueprint
    # Both by `_identity`: what runs of this call gave, and what was taken from a cache.
    _fresh: dict[str, Observation | _Failure] = field(default_factory=dict)
    _cached: dict[str, Observation] = field(default_factory=dict)
    _unavailable: Unavailable | None = None

    def observe(
        self, files: Mapping[str, Specimen], is_expected: IsExpected
    ) -> Generator[Batch, None, Testimony]:
        """Return what the build does to these files, or raise `Unavailable` if it cannot run."""
        due = {
            _identity(files[n]): n for n in files if not self._is_known(n, files[n], is_expected)
        }
        if due and not self._unavailable:
            run = partial(
                self._run, lab_for_fresh_runs(self.workspace, self.blueprint), is_expected
            )
            jobs = [Job(n, files[n].size, partial(run, n, files[n])) for n in due.values()]
            yield Batch("observe", jobs)
            ran = {files[name]: self._fresh.get(identity) for identity, name in due.items()}
            seen = {file: each for file, each in ran.items() if isinstance(each, Observation)}
            review(self.workspace, self.blueprint, seen)
        if due and self._unavailable:
            raise self._unavailable
        return self._testimony(files)

    def refusal(
        self, files: Mapping[str, Specimen], testimony: Testimony
    ) -> Generator[Batch, None, Message | None]:
        """Return why this testimony proves nothing, if the build fails on a healthy file alike."""
        seen = {files[name]: each for name, each in testimony.seen.items()}
        on_host = not self.blueprint.image
        return (yield from refusal_of(self.workspace, self.blueprint, seen, afresh=on_host))

    def _testimony(self, files: Mapping[str, Specimen]) -> Testimony:
        testimony, unfinished = Testimony(), _Failure(Message("its run did not finish."))
        for name, file in files.items():
            identity = _identity(file)
            known = self._fresh.get(identity) or self._cached.get(identity, unfinished)
            if isinstance(known, Observation):
                testimony.seen[name] = known
                continue
            testimony.failed[name] = known.why
            if known.hung:
                testimony.hung.add(name)
        return testimony

    def _is_known(self, name: str, file: Specimen, is_expected: IsExpected) -> bool:
        if (identity := _identity(file)) in self._fresh:
            return True
        if self._may_use_cache(identity):
            last = self._stored.get(identity)
            if identity not in self._cached and last and last.key == self._key:
                self._cached[identity] = parse(Observation, last.value, STAGE)
            if identity in self._cached and is_expected(name, self._cached[identity]):
                return True
        self._cached.pop(identity, None)
        return False

    def _may_use_cache(self, identity: str) -> bool:
        if not self.blueprint.image:
            return False
        last, always = self._stored.get(identity), self.workspace.always
        stale = staleness(identity, self._key, last, (), always=always)
        return not (stale and stale.fresh)

    def _run(self, lab: Lab, is_expected: IsExpected, name: str, file: Specimen) -> None:
        if self._unavailable:
            return
        identity = _identity(file)
        try:
            seen = lab.cached(file) if self._may_use_cache(identity) else None
            if seen and is_expected(name, seen):
                self._cached[identity] = seen
            else:
                seen = self.workspace.executor.call(observe_patiently, lab, file)
                self._fresh[identity] = seen
        except Stopped:
            raise
        except Unavailable as error:
            self._unavailable = error
        except (CorpusError, OSError) as error:
            self._fresh[identity] = _Failure(explained(error), isinstance(error, TimedOut))
        else:
            if self.blueprint.image:
                self.workspace.store.commit(STAGE, identity, Result(self._key, render(seen)))

    @property
    def _key(self) -> str:
        return key_from(*self.blueprint.key_parts)

    @cached_property
    def _stored(self) -> dict[str, Result]:
        return self.workspace.store.current(STAGE)


def observe_patiently(lab: Lab, file: Specimen) -> Observation:
    """Run the subject afresh. One timeout may be a busy machine's, so it takes two."""
    with contextlib.suppress(TimedOut):
        return lab.observe(file, fresh=True)
    return lab.observe(file, fresh=True)


def _identity(file: Specimen) -> str:
    """Return a key for all that a subject sees of a file."""
    return key_of(file.digest, file.name)
