"""The two costly looks at a library's file: a run of the subject, and a decode.

Each result is kept under the file's stat signature, so no file is hashed only to find it unchanged.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Generic, TypeVar

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.store import Result
from corpus_tasks.media.scan.locators import sites_in
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.traits.interlacing import interlacing_in
from corpus_tasks.model.catalog import Entry, parse, render
from corpus_tasks.model.observation import Findings
from corpus_tasks.model.value import Names, Value
from corpus_tasks.model.windows import Topic
from corpus_tasks.reduce.aiming import Depth
from corpus_tasks.reduce.locating import Scanning, run_on_host
from corpus_tasks.stages.entries import observe_entry
from corpus_tasks.stages.stage import Stage, Stale, Work, key_from
from corpus_tasks.subjects.probe.soundness import require_sound_run
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.workspace.workspace import Workspace

_Seen = TypeVar("_Seen", bound=Value)
_DAMAGE = (Topic.DECODE_ERROR, Topic.TIMESTAMPS, Topic.CUT_OFF)
_UNUSUAL = (Topic.CAPTIONS, Topic.EARLY_END, Topic.CHANGE, Topic.LONG_PACKET)


class Decode(Value):
    """What a decode of a whole file showed. Its logs are not kept, since a film's are large."""

    error_shapes: Names
    topics: Names
    interlacing: str

    @property
    def damage(self) -> list[str]:
        return [topic for topic in _DAMAGE if topic in self.topics]


class _Looks(Stage, Generic[_Seen]):
    """One kind of look at a library's files. An item's name is a file's whole path."""

    model: type[_Seen]

    def __init__(self, workspace: Workspace, files: Mapping[str, HashedFile]) -> None:
        super().__init__(workspace)
        self._files = files
        self._names = {str(file.path): name for name, file in files.items()}

    @abstractmethod
    def depends_on(self) -> tuple[str, ...]:
        """Return the hashes of all but the file that a result depends on."""

    @abstractmethod
    def look(self, runner: SubjectRunner, name: str, file: HashedFile, fresh: bool) -> _Seen: ...

    def keys(self) -> dict[str, str]:
        rest = key_from(*self.depends_on())
        return {
            str(file.path): f"{key_of([at.signature for at in (file, *file.sidecars)])} {rest}"
            for file in self._files.values()
        }

    def work(self, stale: Stale) -> Work:
        name, builds = self._names[stale.name], self.workspace.builds
        make = partial(self._result, builds.runner(builds.reference), name, stale)
        return Work(make, self._files[name].size, label=name)

    def update(self, names: Iterable[str]) -> None:
        """Look at those of these files that have not been looked at as they are."""
        self.run(self.stale(str(self._files[name].path) for name in names))

    def seen(self) -> dict[str, _Seen]:
        """Return the results that hold today, by the files' names in the library."""
        return {
            self._names[path]: parse(self.model, result.value, path)
            for path, result in self.current().items()
            if not self.is_forced(path)
        }

    def just_made(self) -> set[str]:
        return {self._names[path] for path in self.made}

    def _result(self, runner: SubjectRunner, name: str, stale: Stale) -> Result:
        file = hashed(self._files[name], self.workspace.file_cache)
        return Result(stale.key, render(self.look(runner, name, file, stale.fresh)))


class LibraryRuns(_Looks[Entry]):
    """What the reference build does to files of a library."""

    name = "library entry"
    verb = "run"
    model = Entry

    def depends_on(self) -> tuple[str, ...]:
        return self.workspace.builds.reference.key_parts

    def look(self, runner: SubjectRunner, name: str, file: HashedFile, fresh: bool) -> Entry:
        return self.workspace.executor.call(observe_entry, runner, name, file, fresh)


class LibraryDecodes(_Looks[Decode]):
    """What the host's ffmpeg finds in files of a library, whatever the build."""

    name = "library decode"
    verb = "decode"
    model = Decode

    def depends_on(self) -> tuple[str, ...]:
        return ()  # Days of decoding are not to be paid again for a new version of anything.

    def look(self, runner: SubjectRunner, name: str, file: HashedFile, fresh: bool) -> Decode:
        return self.workspace.executor.call(decode, runner, file)


def decode(runner: SubjectRunner, file: HashedFile) -> Decode:
    with run_on_host(runner, Scanning(Depth.COMBING), file) as raw:
        scan, findings = Scan(raw, runs_on=True), Findings()
        require_sound_run(scan)
        for error in chain(scan.packet_errors(), scan.decode_errors()):
            findings.error(error)
        return Decode(
            error_shapes=findings.observation(result=True).error_shapes,
            topics=tuple(site.topic for site in sites_in(scan, (*_DAMAGE, *_UNUSUAL))),
            interlacing=interlacing_in(scan.frames.combing),
        )


def hashed(file: HashedFile, file_cache: FileCache) -> HashedFile:
    """Return a library's file with its hash and those of its sidecars, if it is as it was."""
    digest = file_cache.digest(file.path)
    sidecars = tuple(hashed(sidecar, file_cache) for sidecar in file.sidecars)
    file.require_unchanged()
    return replace(file, digest=digest or "", sidecars=sidecars)
