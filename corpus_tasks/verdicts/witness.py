"""What one build does to files, for tasks that must reach a verdict whatever goes wrong.

A failure is handed back rather than reported. Observations are kept in the store under the file's
hash, the build and the reader, so a second look starts no job and reads no raw output.
"""

import contextlib
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from corpus_tasks.corpus.jobs import Batch, Job
from corpus_tasks.corpus.staleness import Stale, key_from, staleness
from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import CorpusError, Stopped, TimedOut, Unavailable, explained
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.blueprint import Blueprint
from corpus_tasks.subjects.lab import Lab, Specimen

STAGE = "witnessed"


@dataclass(slots=True)
class Testimony:
    """Each file that was asked about is in `seen` or in `failed`."""

    seen: dict[str, Observation] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)  # why, by name
    hung: set[str] = field(default_factory=set)  # those of `failed` that timed out twice

    def require_complete(self, consequence: str) -> None:
        if self.failed:
            lines = [f"{name}: {why}" for name, why in sorted(self.failed.items())]
            raise CorpusError("\n".join([*lines[:10], consequence]))


@dataclass(frozen=True, slots=True)
class _Failure:
    why: str
    hung: bool = False


@dataclass
class Witness:
    workspace: Workspace
    blueprint: Blueprint
    _known: dict[str, Observation | _Failure] = field(default_factory=dict)  # by `_identity`
    _unavailable: Unavailable | None = None

    def observe(self, files: Mapping[str, Specimen]) -> Generator[Batch, None, Testimony]:
        """Raises `Unavailable` if the build cannot run at all."""
        identities = {name: _identity(file) for name, file in files.items()}
        due = {name: stale for name in files if (stale := self._staleness(identities[name]))}
        if due and not self._unavailable:
            run = partial(self._run, self.workspace.builds.lab(self.blueprint))
            jobs = [
                Job(name, files[name].size, partial(run, files[name], due[name])) for name in due
            ]
            yield Batch("observe", jobs)
        if due and self._unavailable:
            raise self._unavailable
        testimony = Testimony()
        for name, identity in identities.items():
            known = self._known.get(identity, _Failure("its run did not finish."))
            if isinstance(known, Observation):
                testimony.seen[name] = known
                continue
            testimony.failed[name] = known.why
            if known.hung:
                testimony.hung.add(name)
        return testimony

    def _staleness(self, identity: str) -> Stale | None:
        """None if the outcome is known by now."""
        if identity in self._known:
            return None
        last = self._stored.get(identity)
        stale = staleness(identity, self._key, last, (), always=self.workspace.always)
        if last and not stale:
            self._known[identity] = parse(Observation, last.value, STAGE)
        return stale

    def _run(self, lab: Lab, file: Specimen, stale: Stale) -> None:
        if self._unavailable:
            return
        try:
            seen = self.workspace.executor.call(observe_patiently, lab, file, stale.fresh)
        except Stopped:
            raise
        except Unavailable as error:
            self._unavailable = error
        except (CorpusError, OSError) as error:
            self._known[stale.name] = _Failure(explained(error), isinstance(error, TimedOut))
        else:
            self.workspace.store.commit(STAGE, stale.name, Result(stale.key, render(seen)))
            self._known[stale.name] = seen

    @cached_property
    def _key(self) -> str:
        return key_from(self.blueprint.build.id, self.blueprint.classifier)

    @cached_property
    def _stored(self) -> dict[str, Result]:
        return self.workspace.store.current(STAGE)


def observe_patiently(lab: Lab, file: Specimen, fresh: bool) -> Observation:
    """One timeout may be a busy machine's, so it takes two."""
    with contextlib.suppress(TimedOut):
        return lab.observe(file, fresh=fresh)
    return lab.observe(file, fresh=fresh)


def _identity(file: Specimen) -> str:
    """All that a subject sees of a file."""
    return key_of(file.digest, file.name)
