"""A folder of disposable copies that outlasts the subject's run, for whatever comes after it."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.sandbox import Program, prepare, run_steps
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.snapshots.copies import require_room
from corpus_tasks.subjects.outputs import is_untouched, signature_before_run
from corpus_tasks.subjects.runner import SubjectRunner


@dataclass(frozen=True, slots=True)
class WorkFolder:
    """A scratch folder with disposable copies of some files, on which programs run in turn."""

    runner: SubjectRunner
    folder: Path
    files: Mapping[str, HashedFile]  # by their paths in `media`
    signatures: dict[str, str] = field(default_factory=dict)  # of the copies, before any run

    @property
    def media(self) -> Path:
        return self.folder / "media"

    @contextmanager
    def run(
        self, program: Program, after: Callable[[View], None] | None = None
    ) -> Iterator[RawOutput]:
        """Run a program on the files as they are now, and yield its output.

        A program that takes one file gets the first.
        """
        with scratch_folder(self.folder) as own:
            on_host = View(self.media, own / "raw" / "out", own / "config", next(iter(self.files)))
            prepare(on_host, program)
            on_host.alias.symlink_to(self.runner.launcher.view(on_host).file)
            yield run_steps(program, self.runner.launcher, on_host, self._limits(), after)

    def outputs(self) -> dict[str, Outputs]:
        """Return each file's outputs after a shared run: the files named after its stem."""
        from corpus_tasks.media.fingerprint import fingerprint_outputs

        untouched = {
            s for s, before in self.signatures.items() if is_untouched(self.media / s, before)
        }
        owners = {str(PurePosixPath(place).with_suffix("")): place for place in self.files}
        left = defaultdict(list)
        sidecars = {
            (self.media / place).with_name(name)
            for place, file in self.files.items()
            for name in file.named_sidecars
        }
        for path in self.media.rglob("*"):
            name = str(path.relative_to(self.media))
            stems = (name[:end] for end in reversed(range(len(name))) if name[end] == ".")
            if (
                path.is_file()
                and path not in sidecars
                and (stem := next(filter(owners.__contains__, stems), None))
            ):
                left[owners[stem]].append(path)
        found = {}
        for place, file in self.files.items():
            with scratch_folder(self.folder) as alone:
                beside = (self.media / place).parent
                for path in {
                    *left[place],
                    *filter(Path.is_file, map(beside.joinpath, file.named_sidecars)),
                }:
                    (alone / path.name).hardlink_to(path)
                found[place] = fingerprint_outputs(
                    file.path,
                    file.name,
                    copy_folder=alone,
                    out_folder=None,
                    untouched=place in untouched,
                    sidecars={name: at.path for name, at in file.named_sidecars.items()},
                )
        return found

    def move_to(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.media, target)

    def _limits(self) -> Limits:
        each = [self.runner.limits(file) for file in self.files.values()]
        return Limits(
            sum(limits.seconds for limits in each),
            extend=lambda: sum(one.extend() if one.extend else one.seconds for one in each),
        )


@contextmanager
def work_folder_with(
    runner: SubjectRunner, files: Mapping[str, HashedFile], at_once: int = 1
) -> Iterator[WorkFolder]:
    """Yield a work folder with a disposable copy of each file.

    `at_once` is how many of the files the subject may be rewriting at any moment.
    """
    zfs_copies = {
        name: zfs_copy for name, file in files.items() if (zfs_copy := file.ready_zfs_copy)
    }
    scratch = next((zfs_copy.scratch for zfs_copy in zfs_copies.values()), runner.scratch)
    largest = sorted((file.size for file in files.values()), reverse=True)[:at_once]
    with (
        reserve(scratch, sum(largest) * runner.copies_needed),
        scratch_folder(scratch) as folder,
    ):
        require_room(folder, (file for name, file in files.items() if name not in zfs_copies))
        work_folder = WorkFolder(runner, folder, files)
        for name, file in files.items():
            (work_folder.media / name).parent.mkdir(parents=True, exist_ok=True)
            file.hand_over(work_folder.media / name)
            file.copy_sidecars((work_folder.media / name).parent)
            work_folder.signatures[name] = signature_before_run(work_folder.media / name)
        yield work_folder
