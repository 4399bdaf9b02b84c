"""Runs a subject once on several small files, and leaves each file a raw output of its own.

A batch only saves starts. Whatever goes wrong in one is no result: its files are then run alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.sandbox import folders_in, run_on_copy
from corpus_tasks.engine.scheduler import in_batch
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import CorpusError, Incomplete
from corpus_tasks.model.observation import Observation
from corpus_tasks.subjects.subject import ANY_RUN, FaultInSubject, OwnPart

if TYPE_CHECKING:
    from corpus_tasks.subjects.runner import SubjectRunner

# The work on a larger file dwarfs the start of any tool.
_SMALL_BYTES = 16 << 20
# However small a file is, the work on it costs about as much as this many bytes do.
_OVERHEAD_BYTES = 1 << 20
# Logs are split in memory.
_MOST_LOG_BYTES = 64 << 20


def observe_in_batch(runner: "SubjectRunner", file: HashedFile) -> Observation | None:
    """Return and cache what the subject does to the file in a batch, or None to run it alone."""
    # A log that holds a line break or a stray byte of a name cannot be split by its lines.
    is_plain = all(name.isprintable() for name in (file.name, *file.named_sidecars))
    if not is_plain or file.timeout or _size_of(file) > _SMALL_BYTES:
        return None
    if not runner.subject.batch_steps(ANY_RUN, [ANY_RUN]):
        return None
    return in_batch(runner.build, file, _weight_of(file), lambda files: _Batch(runner, files).run())


@dataclass(frozen=True, slots=True)
class _Batch:
    """A program that gives the subject several files, each in numbered folders of its own."""

    runner: "SubjectRunner"
    files: Sequence[HashedFile]

    @property
    def config(self) -> Mapping[str, bytes]:
        return self.runner.subject.config

    def steps(self, view: View) -> Sequence[Step]:
        return self.runner.subject.batch_steps(view, self._views(view))

    def run(self) -> list[Observation | None]:
        try:
            return self._run()
        except FaultInSubject:
            raise  # If it were passed over, its author would never learn of it.
        except (CorpusError, OSError):
            return [None] * len(self.files)

    def _run(self) -> list[Observation | None]:
        runner = self.runner
        with (
            reserve(runner.scratch, sum(map(_size_of, self.files)) * runner.copies_needed),
            run_on_copy(
                self,
                runner.launcher,
                self._provide,
                name="batch",
                scratch=runner.scratch,
                # Within one file's time, no file can have taken too long.
                limits=Limits(runner.hang_after or runner.usual_seconds),
                after=self._conclude,
            ) as raw,
        ):
            return [*self._observations(raw)]

    def _views(self, whole: View) -> list[View]:
        """Return each file's folders. The one above its `out` becomes its raw output."""
        return [
            View(whole.media / str(place), whole.out / str(place) / "out", whole.config, file.name)
            for place, file in enumerate(self.files)
        ]

    def _provide(self, path: Path) -> None:
        on_host = folders_in(path.parents[1], path.name)
        for file, own in zip(self.files, self._views(on_host), strict=True):
            own.media.mkdir()
            own.out.mkdir(parents=True)
            file.copy_to(own.file)
            file.copy_sidecars(own.media)

    def _conclude(self, on_host: View) -> None:
        views, recorder = self._views(on_host), self.runner.recorder
        ours = {folder for own in views for folder in (own.media, own.out.parent)}
        watched = (on_host.media, *[on_host.out] * bool(recorder and recorder.measures_out))
        if any(path not in ours for folder in watched for path in folder.iterdir()):
            raise Incomplete("the subject wrote a file that belongs to none of its inputs.")
        for file, own in zip(self.files, views, strict=True):
            self.runner.conclude(file, own, copy_signature="")

    def _observations(self, raw: RawOutput) -> Iterator[Observation | None]:
        logs = (path for path in raw.folder.rglob("*") if path.is_file())
        if raw.crashed_step or sum(log.stat().st_size for log in logs) > _MOST_LOG_BYTES:
            raise Incomplete("the batch crashed, or printed too much.")
        views, weight = self._views(raw.view), sum(map(_weight_of, self.files))
        parts = self.runner.subject.split(raw, views)
        for file, view, part in zip(self.files, views, parts, strict=True):
            folder = raw.folder / "out" / view.media.name
            seconds = round(raw.seconds * _weight_of(file) / weight, 3)
            yield part and self._kept(file, part, RawOutput(folder, view, {}, seconds, True))

    def _kept(self, file: HashedFile, part: OwnPart, empty: RawOutput) -> Observation | None:
        """Return a file's observation and cache it, unless it is a crash or cannot be read."""
        raw = replace(empty, exit_codes=dict(part.exit_codes))
        for name, lines in part.logs.items():
            (raw.folder / name).parent.mkdir(exist_ok=True)
            (raw.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        with suppress(CorpusError):
            return None if raw.crashed_step else self.runner.keep(file, raw)
        return None


def _size_of(file: HashedFile) -> int:
    return sum(each.size for each in (file, *file.sidecars))


def _weight_of(file: HashedFile) -> float:
    return 1 + file.size / _OVERHEAD_BYTES
