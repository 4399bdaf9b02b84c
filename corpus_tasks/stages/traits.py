"""Finds the traits of files, and keeps them in the store so that each file is looked at once.

Traits are no part of what a build does. So they never need the subject, nor its cached output.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from corpus_tasks.engine.executor import InThisProcess
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.hashing import settle
from corpus_tasks.engine.store import Result
from corpus_tasks.errors import Incomplete, Stopped, explained
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.tools import require_tools
from corpus_tasks.media.traits.describing import Description, describe
from corpus_tasks.media.traits.interlacing import interlacing_in, spot_check
from corpus_tasks.media.traits.summaries import Summary, summaries_of
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.traits import INTERLACED, PARTLY_INTERLACED, PROGRESSIVE
from corpus_tasks.reduce.locating import scan_keys
from corpus_tasks.stages.stage import key_from
from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.reading_code import source_key
from corpus_tasks.workspace.jobs import Job, JobRunner
from corpus_tasks.workspace.workspace import Workspace

_HEADER = "header"
_CODE = ("media/traits", "model/traits.py")
# One ffmpeg holds this many files open, each with an index of up to some tens of megabytes.
_BATCH = 24
_DETECTED = {
    Detection.INTERLACED_FRAMES: INTERLACED,
    Detection.PARTLY_INTERLACED: PARTLY_INTERLACED,
}


@dataclass
class Traits:
    """The traits of any files, inside the workspace or not."""

    workspace: Workspace
    failed: dict[str, str] = field(default_factory=dict)  # why, by name
    just_read: set[str] = field(default_factory=set)  # the files whose headers were not known

    def headers(self, files: Mapping[str, HashedFile]) -> dict[str, Description]:
        """Return what these files' headers say, but for those that fail. No hash is needed."""
        found = {name: known for name, file in files.items() if (known := self._recall(file))}
        unread = [(name, file) for name, file in files.items() if name not in found]
        batches = (unread[start : start + _BATCH] for start in range(0, len(unread), _BATCH))
        jobs = [Job(each[0][0], 0, partial(self._read, each, found)) for each in batches]
        self._run("read headers", jobs)
        return found

    def of(
        self, files: Mapping[str, HashedFile], seen: Mapping[str, Observation]
    ) -> dict[str, tuple[str, ...]]:
        """Return all the traits of these files, given what the reference build did to them."""
        headers, measured, jobs = self.headers(files), dict[str, str](), []

        def measure(name: str, seconds: float) -> None:
            measured[name] = self._measure(files[name], seconds)

        for name, header in headers.items():
            if header.video_seconds is None:
                measured[name] = ""
            elif (known := self._known_interlacing(files[name], seen[name])) is not None:
                measured[name] = known
            else:
                jobs.append(Job(name, 0, partial(measure, name, header.video_seconds)))
        self._run("measure", jobs)
        return {
            name: tuple(sorted(filter(None, (*headers[name].traits, interlacing))))
            for name, interlacing in measured.items()
        }

    def _run(self, verb: str, jobs: Sequence[Job]) -> None:
        """Run jobs here, since they are too light to send to a cluster."""
        if jobs:
            require_tools("ffmpeg")
            workspace = self.workspace
            here = JobRunner(
                InThisProcess(), workspace.journal, workspace.layout, workspace.threads
            )
            here.run(verb, jobs)

    def _recall(self, file: HashedFile) -> Description | None:
        workspace = self.workspace
        known = not workspace.always and workspace.store.recall(_HEADER, *self._place(file))
        return Description.model_validate_json(known.value) if known else None

    def _place(self, file: HashedFile) -> tuple[str, str]:
        """Return the name and the key under which a file's header is stored."""
        name = self.workspace.file_cache.name_of(file.path)
        return name, f"{file.signature} {key_from(source_key(*_CODE))}"

    def _read(self, batch: Sequence[tuple[str, HashedFile]], found: dict[str, Description]) -> None:
        try:
            summaries = summaries_of([file.path for _, file in batch])
        except Stopped:
            raise
        except Incomplete as error:  # One of them hangs, or takes too much memory.
            if len(batch) == 1:
                self.failed[batch[0][0]] = explained(error)
            for each in batch if len(batch) > 1 else ():
                self._read([each], found)
            return
        for (name, file), summary in zip(batch, summaries, strict=True):
            try:
                found[name] = self._keep(file, summary)
                self.just_read.add(name)
            except OSError as error:
                self.failed[name] = f"cannot read it: {error.strerror}."
            except Incomplete as error:
                self.failed[name] = explained(error)

    def _keep(self, file: HashedFile, summary: Summary) -> Description:
        settle(file.path.stat())
        description = describe(file.path, summary)
        file.require_unchanged()
        name, key = self._place(file)
        self.workspace.store.commit(
            _HEADER, name, Result(key, description.model_dump_json().encode())
        )
        return description

    def _known_interlacing(self, file: HashedFile, seen: Observation) -> str | None:
        """Return the trait that `probe` or an earlier measurement gives, if either does."""
        if self.workspace.settings.subject.kind == "probe":
            found = (trait for word, trait in _DETECTED.items() if word in seen.detections)
            return next(found, PROGRESSIVE if seen.result else "")
        known = None if self.workspace.always else self.workspace.file_cache.recall(*_about(file))
        return None if known is None else known.decode()

    def _measure(self, file: HashedFile, seconds: float) -> str:
        """Return the trait by the whole scan, if a reduction has left one, or else by spots."""
        if raw := self.workspace.builds.cache.get(scan_keys(file)[0]):
            trait = interlacing_in(Scan(raw).frames.combing)
        else:
            trait = spot_check(file.path, seconds)
            file.require_unchanged()
        self.workspace.file_cache.keep(trait.encode(), *_about(file))
        return trait


def _about(file: HashedFile) -> tuple[str, ...]:
    return "interlacing", file.digest, source_key(*_CODE, "media/scan")
