"""A folder of disposable copies that outlasts the subject's run, for whatever comes after it."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.engine.runner import View
from corpus_tasks.engine.sandbox import Program, prepare, run_steps
from corpus_tasks.engine.space import reserve
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.snapshots.copies import require_room
from corpus_tasks.subjects.lab import Lab, Specimen
from corpus_tasks.subjects.outputs import is_untouched, signature_before_run


@dataclass(frozen=True, slots=True)
class Bench:
    lab: Lab
    folder: Path
    files: Mapping[str, Specimen]  # by their paths in `media`
    signatures: dict[str, str] = field(default_factory=dict)  # of the copies, before any run

    @property
    def media(self) -> Path:
        return self.folder / "media"

    @contextmanager
    def run(
        self, program: Program, after: Callable[[View], None] | None = None
    ) -> Iterator[RawOutput]:
        """Run over the files as they are by now. A program for one file gets the first."""
        with scratch_folder(self.folder) as own:
            on_host = View(self.media, own / "raw" / "out", own / "config", next(iter(self.files)))
            prepare(on_host, program)
            on_host.alias.symlink_to(self.lab.runner.view(on_host).file)
            yield run_steps(program, self.lab.runner, on_host, self._limits(), after)

    def outputs(self) -> dict[str, Outputs]:
        """Return what a run over all the files left of each: all that is named after its stem."""
        from corpus_tasks.media.fingerprint import fingerprint_outputs

        untouched = {
            s for s, before in self.signatures.items() if is_untouched(self.media / s, before)
        }
        owners = {str(PurePosixPath(seat).with_suffix("")): seat for seat in self.files}
        left = defaultdict(list)
        for path in self.media.rglob("*"):
            name = str(path.relative_to(self.media))
            stems = (name[:end] for end in reversed(range(len(name))) if name[end] == ".")
            if path.is_file() and (stem := next(filter(owners.__contains__, stems), None)):
                left[owners[stem]].append(path)
        found = {}
        for seat, file in self.files.items():
            with scratch_folder(self.folder) as alone:
                for path in left[seat]:
                    (alone / path.name).hardlink_to(path)
                found[seat] = fingerprint_outputs(
                    file.path,
                    file.name,
                    copy_folder=alone,
                    out_folder=None,
                    untouched=seat in untouched,
                )
        return found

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
            bench.signatures[name] = signature_before_run(bench.media / name)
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
