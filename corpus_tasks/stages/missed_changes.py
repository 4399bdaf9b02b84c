"""Remembers the changes that showed on a sample but not on its clip, for the next `reduce`."""

from functools import cached_property

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import Unavailable
from corpus_tasks.messages import Message
from corpus_tasks.model.build import ImageRecord
from corpus_tasks.model.catalog import parse, render
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.value import Value
from corpus_tasks.reduce.second_build import SecondBuild
from corpus_tasks.workspace.workspace import Workspace

_STAGE = "missed change"
_GONE = "{name}: its clip is proved under one build only, since the other cannot run: {why}"


class _Missed(Value):
    image: ImageRecord
    on_sample: Observation


class MissedChanges:
    """At most one for each sample. It lapses when the sample or the reference build changes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def record(self, name: str, digest: str, image: ImageRecord, on_sample: Observation) -> None:
        missed = _Missed(image=image, on_sample=Observation.of(on_sample))
        self._workspace.store.commit(_STAGE, name, Result(self._key(digest), render(missed)))

    def key_parts(self, name: str) -> list[str]:
        """Return what this sample's clip depends on beside the usual, which is mostly nothing."""
        return [key_of(missed.image.id)] if (missed := self._of(name)) else []

    def second_build(self, name: str) -> SecondBuild | None:
        """Return the other build that this sample's clip must be proved under, if there is one."""
        if not (missed := self._of(name)):
            return None
        builds = self._workspace.builds
        try:
            return SecondBuild(builds.runner(builds.spec(missed.image)), missed.on_sample)
        except Unavailable as error:
            self._workspace.journal.note(Message(_GONE, name=name, why=str(error)))
            return None

    @cached_property
    def _results(self) -> dict[str, Result]:
        return self._workspace.store.current(_STAGE)

    def _of(self, name: str) -> _Missed | None:
        known = self._results.get(name)
        if known and known.key == self._key(self._workspace.samples.digests.of.get(name, "")):
            return parse(_Missed, known.value, _STAGE)
        return None

    def _key(self, digest: str) -> str:
        return key_of(digest, self._workspace.builds.reference.build.id)
