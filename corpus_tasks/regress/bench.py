"""A folder of disposable copies that outlasts the subject's run, for whatever comes after it."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import View
from corpus_tasks.engine.sandbox import Program, prepare, run_steps
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.snapshots.copies import require_room
from corpus_tasks.subjects.lab import Lab, Specimen


@dataclass(frozen=True, slots=True)
class Bench:
    lab: Lab
    folder: Path
    files: Mapping[str, Specimen]  # by their paths in `media`

    @property
    def media(self) -> Path:
        return self.folder / "media"

    @contextmanager
    def run(self, program: Program) -> Iterator[RawOutput]:
        """Run over the files as they are by now. A program for one file gets the first."""
        with scratch_folder(self.folder) as own:
            on_host = View(self.media, own / "raw" / "out", own / "config", next(iter(self.files)))
            prepare(on_host, program)
            on_host.alias.symlink_to(self.lab.runner.view(on_host).file)
            yield run_steps(program, self.lab.runner, on_host, self._limits())

    def move_to(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.media, target)

    def _limits(self) -> Limits:
        each = [self.lab.limits(file) for file in self.files.values()]
        return Limits(
            sum(limits.seconds for limits in each),
            extend=lambda: sum(one.extend() if one.extend else one.seconds for one in each),
        )


@contextmanager
def bench_with(lab: Lab, files: Mapping[str, Specimen], at_once: int = 1) -> Iterator[Bench]:
    """`at_once` is how many of the files the subject may be rewriting at any moment."""
    spares = {name: spare for name, file in files.items() if (spare := file.ready_spare)}
    scratch = next((spare.scratch for spare in spares.values()), lab.scratch)
    largest = sorted((file.size for file in files.values()), reverse=True)[:at_once]
    with (
        reserve(scratch, sum(largest) * lab.copies_needed),
        scratch_folder(scratch) as folder,
    ):
        require_room(folder, (file for name, file in files.items() if name not in spares))
        bench = Bench(lab, folder, files)
        for name, file in files.items():
            (bench.media / name).parent.mkdir(parents=True, exist_ok=True)
            file.hand_over(bench.media / name)
        yield bench


def seats_of(names: list[str]) -> dict[str, str]:
    """Where each file goes when all share a run: at its own path, if that is safe.

    PlexCleaner writes every result to STEM.mkv, so of two files with one stem, one would overwrite
    the other. The second goes into a folder of its own, under the same name.
    """
    tops = {name.partition("/")[0].lower() for name in names}
    taken, seats = set(), {}
    for name in names:
        folders = (f"same-stem-{n}" for n in count(2) if f"same-stem-{n}" not in tops)
        seat = name
        while (stem := _stem_of(seat)) in taken:
            seat = f"{next(folders)}/{name}"
        taken.add(stem)
        seats[name] = seat
    return seats


def as_reported(name: str) -> str:
    """.NET reads a name that is not UTF-8 with replacement characters."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def _stem_of(path: str) -> str:
    return str(PurePosixPath(as_reported(path).lower()).with_suffix(""))
