"""The base class of every kind of subject, built-in or the user's own."""

import inspect
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from corpus_tasks.engine.file_cache import FileCache
from corpus_tasks.engine.hashing import hash_bytes
from corpus_tasks.engine.launcher import Launcher, Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.sandbox import Program
from corpus_tasks.errors import CorpusError, Incomplete
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.host import command_files
from corpus_tasks.subjects.outputs import OutputRecorder
from corpus_tasks.subjects.own_code import imported_from, package_files

if TYPE_CHECKING:
    from corpus_tasks.model.comparison import Side
    from synthetic import Fixture, Options

# These folders and this name replace those of a real run when a command line goes into a key.
ANY_RUN = View(Path("/media"), Path("/out"), Path("/config"), "sample.ext")
_OTHER_RUN = View(Path("/other/media"), Path("/other/out"), Path("/other/config"), "other.ext")

# An expectation gives each way in which an observation departs from what a fixture expects.
Expectation = Callable[[Observation], Iterable[str]]


class NoAnswer(Incomplete):
    """The subject ended by itself, and gave no answer. On the same file it would do so again."""


class FaultInSubject(CorpusError):
    """The code of a user's own subject raised an exception."""


class Outdated(Incomplete):
    """A cached output cannot be read until it also holds the logs of `addition`.

    `addition` is a short program of the host's media tools, which only read the file.
    """

    def __init__(self, addition: Program) -> None:
        super().__init__("an earlier version's output is not up to date yet. Run `doit`.")
        self.addition = addition


class OwnPart(NamedTuple):
    """One file's part of a run on several, as a run on that file alone would have left it."""

    logs: Mapping[str, Sequence[str]]  # the lines of each, by the name that `raw.lines` takes
    exit_codes: Mapping[str, int]  # by step


@dataclass(frozen=True, slots=True)
class BuildParts:
    """What identifies one build of a subject, and how to run it. Nothing is run to find it."""

    identity: object  # all that decides the raw output, the image aside
    subject: Callable[[Launcher, Path], "Subject"]  # given where to run, and a scratch folder
    reading_code: tuple[str, ...]  # the kind's own source that reads that output
    reading: object = None  # the settings that decide only how that output is read
    version: str = ""
    mode: str | None = None
    tools: dict[str, str] = field(default_factory=dict)
    programs: Collection[Path] = ()  # the host's files behind `identity`
    recorder: OutputRecorder | None = None  # for a subject that writes
    copies_needed: int = 1


class Subject(ABC):
    """A tool under test. It starts nothing itself: it says what to run, and reads the output.

    A subclass needs `steps` and `read`, and `Settings` if it has keys of its own.
    """

    Settings: ClassVar[type[SubjectSettings]] = SubjectSettings
    # These are what it can report. The audit names those that no sample shows, and CI prints them
    # unmasked.
    states: ClassVar[Collection[str]] = ()
    detections: ClassVar[Collection[str]] = ()
    # `read` can open the files in `view.out` that match these. Others are only fingerprinted.
    kept: ClassVar[tuple[str, ...]] = ("*.json", "*.log", "*.txt", "*.xml")

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    def steps(self, view: View) -> Sequence[Step]:
        """Return the programs to run on the copy at `view.file`."""

    @abstractmethod
    def read(self, raw: RawOutput) -> Observation:
        """Return what those programs found. Output that makes no sense must raise `Incomplete`."""

    @property
    def config(self) -> Mapping[str, bytes]:
        """The files to put into `View.config` before each run, by their relative paths."""
        return {}

    @property
    def only_reads(self) -> bool:
        """Whether it never writes to its file, which can then be mounted and need not be copied."""
        return False

    def batch_steps(self, view: View, files: Sequence[View]) -> Sequence[Step]:
        """Return the programs that do the work of `steps` on all these files, if there are any.

        The files' folders lie inside those of `view`.
        """
        return ()

    def split(self, raw: RawOutput, files: Sequence[View]) -> Sequence[OwnPart | None]:
        """Return each file's part of what `batch_steps` printed, or None if it must run alone."""
        return [None] * len(files)

    @classmethod
    def build_parts(cls, settings: Any, image_id: str | None, file_cache: FileCache) -> BuildParts:
        """Return what identifies a build: by default the command lines, and the files in them."""
        with _blamed_on(cls):
            subject = cls(settings)
            commands = [step.argv for step in subject.steps(ANY_RUN)]
            elsewhere = {word for step in subject.steps(_OTHER_RUN) for word in step.argv}
        files: dict[str, Path] = {}
        for argv in () if image_id else commands:
            # A word that changes with the run's folders names no file of the build.
            if own := [word for word in argv if word in elsewhere]:
                files.update(command_files(own, file_cache, on_host=argv[0] in elsewhere))
        digests = {name: file_cache.digest(path) for name, path in files.items()}
        config = {name: hash_bytes(content) for name, content in subject.config.items()}
        source = Path(inspect.getfile(cls))
        imported = imported_from(file_cache.root, source).values()
        code = [file_cache.digest(at) for at in (source, *imported, *package_files(cls.__module__))]
        return BuildParts(
            identity=(commands, digests, config),
            subject=lambda *_: _Guarded(subject),
            reading_code=(),
            reading=(code, settings.model_dump(mode="json")),
            programs=[*files.values()],
            recorder=OutputRecorder(settings.ignore_outputs, measures_out=True, kept=cls.kept),
            copies_needed=2,
        )

    @classmethod
    def safe_words(cls) -> set[str]:
        """Return the findings that cannot come from a sample's content or name."""
        return {*cls.states, *cls.detections}

    @classmethod
    def versions_in(cls, raw: RawOutput) -> tuple[str, dict[str, str]] | None:
        """Return the subject's name with its version, and its tools', if its output tells them."""
        return None

    @classmethod
    def expectation(
        cls, settings: Any, fixture: "Fixture", options: "Options"
    ) -> Expectation | None:
        """Return what this fixture expects of the subject under these settings, if anything."""
        return None

    @classmethod
    def faults_on_damage(cls, settings: Any, seen: Observation) -> list[str] | None:
        """Return what is wrong in its observation of a damaged picture, or None if unknown."""
        return None

    @classmethod
    def foreign_run(cls, folder: Path) -> "Callable[[], Side] | None":
        """Return the reader of this folder, if it is a run that the tool's own scripts recorded."""
        return None

    def settings_files(self, launcher: Launcher, scratch: Path) -> dict[str, bytes]:
        """Return the tool's own settings, for the folder of a regression run."""
        return {}


class _Guarded(Subject):
    """A wrapper around a user's own subject that reports its exceptions as faults in its code."""

    def __init__(self, inner: Subject) -> None:
        super().__init__(inner.settings)
        self._inner = inner

    @property
    def config(self) -> Mapping[str, bytes]:
        return self._inner.config

    def steps(self, view: View) -> Sequence[Step]:
        with _blamed_on(type(self._inner)):
            return self._inner.steps(view)

    def read(self, raw: RawOutput) -> Observation:
        with _blamed_on(type(self._inner)):
            if not isinstance(seen := self._inner.read(raw), Observation):
                raise TypeError("`read` must return an Observation")
            return seen

    @property
    def only_reads(self) -> bool:
        return self._inner.only_reads

    def batch_steps(self, view: View, files: Sequence[View]) -> Sequence[Step]:
        with _blamed_on(type(self._inner)):
            return self._inner.batch_steps(view, files)

    def split(self, raw: RawOutput, files: Sequence[View]) -> Sequence[OwnPart | None]:
        with _blamed_on(type(self._inner)):
            parts = [*self._inner.split(raw, files)]
            if len(parts) != len(files) or not all(isinstance(at, OwnPart | None) for at in parts):
                raise TypeError("`split` must return an OwnPart or None for each file")
            return parts


@contextmanager
def _blamed_on(subject: type[Subject]) -> Iterator[None]:
    try:
        yield
    except CorpusError:
        raise
    except Exception as error:
        cause = failure_in(error, inspect.getfile(subject))
        raise FaultInSubject(
            f"the subject {subject.__name__} failed ({cause}). Correct its code."
        ) from error


def failure_in(error: BaseException, source: str) -> str:
    """Return an error's type and words, with its last line in this source file if it has one."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source
    ]
    place = f", at line {frames[-1].lineno} of {Path(source).name}" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def files_named_in(line: str, files: Sequence[View]) -> list[View]:
    """Return those files of a batch in whose folders the line names a path."""
    return [file for file in files if f"{file.media}/" in line]


def departures(what: str, expected: Set[str], found: Set[str]) -> Iterator[str]:
    """Yield a phrase for each word that only one of the two sets has."""
    yield from (f"missing {what} '{name}'" for name in sorted(expected - found))
    yield from (f"unexpected {what} '{name}'" for name in sorted(found - expected))
