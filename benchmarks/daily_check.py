"""`check` of a new build beside one PlexCleaner process over the same files, as ratios.

    python -m benchmarks.daily_check WORKSPACE --same IMAGE [--regressed IMAGE]... [--reduce]

WORKSPACE is accepted under an image of PlexCleaner, and is only read. `--same` behaves as that
image does, under another id. Each trial starts from a copy that knows the outputs' fingerprints,
as it does after `accept`.
CPU time includes the containers', so it is right only while nothing else uses the Docker engine.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.measuring import BIN, doit
from corpus_tasks.engine.executor import cores
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.model.layout import Layout
from corpus_tasks.plexcleaner.programs import FolderRun
from corpus_tasks.plexcleaner.release_run import paths_for
from corpus_tasks.plexcleaner.subject import PlexCleaner
from corpus_tasks.regress.work_folder import work_folder_with
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.workspace import Workspace

# This counts the nanoseconds of all containers, under cgroups 1.
CONTAINERS = Path("/sys/fs/cgroup/cpuacct/docker/cpuacct.usage")
FINGERPRINTS = "??/*/media.json"


class Spent(NamedTuple):
    wall: float
    cpu: float

    def beside(self, other: "Spent") -> str:
        ratios = f"{self.wall / other.wall:.2f} of the time, {self.cpu / other.cpu:.2f} of the CPU"
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of CPU: {ratios}"


def now() -> Spent:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    in_containers = int(CONTAINERS.read_text()) / 1e9 if CONTAINERS.exists() else 0
    return Spent(time.monotonic(), in_containers + sum(at.ru_utime + at.ru_stime for at in usages))


def spent_on(work: Callable[..., object], *arguments: object) -> Spent:
    before = now()
    work(*arguments)
    return Spent(*(late - early for early, late in zip(before, now(), strict=True)))


@contextmanager
def copy_of(root: Path) -> Iterator[Path]:
    """Yield a copy whose files have been hashed, as in a workspace that is in use."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(root, Path(folder, "workspace"), symlinks=True)
        doit(copy, "status")
        yield copy


def one_process(root: Path) -> tuple[int, Spent]:
    """Run PlexCleaner as its own scripts do: once, with `--parallel` and a thread for each core."""
    workspace = Workspace.at(layout := Layout(root), Journal())
    folders = (layout.reduced, layout.synthetic, layout.twins)
    found = [at / name for at in folders for name in workspace.samples.media_in(at)]
    places = paths_for([str(path.relative_to(root)) for path in found])
    files = {places[name]: HashedFile.of(root / name, Path(name).name) for name in places}
    runner = workspace.builds.runner(workspace.builds.reference)
    assert isinstance(runner.subject, PlexCleaner), "the subject must be PlexCleaner"
    program = FolderRun(runner.subject, cores())
    with work_folder_with(runner, files) as folder:

        def run() -> None:
            with folder.run(program) as raw:
                program.read(raw)

        return len(files), spent_on(run)


def until_failure(root: Path, image: str) -> float:
    """Return the seconds until `check` prints its first failure."""
    argv = [BIN / "doit", "check", "--image", image, "--no-pull", "--fail-fast"]
    began = time.monotonic()
    with subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE) as process:
        times = [time.monotonic() for line in process.stdout or () if line.startswith(b"FAIL")]
    return times[0] - began if times else sys.exit(f"check reported no failure of {image}.")


def promote(root: Path, image: str) -> None:
    settings = root / "corpus.toml"
    lines = (line for line in settings.read_text().splitlines() if not line.startswith("image"))
    settings.write_text("\n".join(lines).replace("[subject]", f'[subject]\nimage = "{image}"'))
    catalog = spent_on(doit, root, "catalog:full")
    print(f"reduce after a new build: {spent_on(doit, root, 'reduce').beside(catalog)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--same", required=True, metavar="IMAGE")
    parser.add_argument("--regressed", action="append", default=[], metavar="IMAGE")
    parser.add_argument("--reduce", action="store_true", help="Also time it beside catalog:full.")
    given = parser.parse_args()
    os.environ.pop("CI", None)
    check = ("check", "--image", given.same, "--no-pull")
    with copy_of(given.workspace) as root:
        with copy_of(root) as copy:
            for known in Layout(copy).raw_cache.glob(FINGERPRINTS):
                known.unlink()
            cold = spent_on(doit, copy, *check)
            ours, theirs = (RawCache(Layout(each).raw_cache) for each in (root, copy))
            for known in theirs.folder.glob(FINGERPRINTS):
                ours.copy_from(theirs, known.parent.name)
        count, yardstick = one_process(root)
        print(f"one process, {count} files, {cores()} threads: {yardstick.beside(yardstick)}")
        print(f"check, with every output to decode: {cold.beside(yardstick)}", flush=True)
        for label, more in (("check of a new build", ()), ("check --quick", ("--quick",))):
            with copy_of(root) as copy:
                print(f"{label}: {spent_on(doit, copy, *check, *more).beside(yardstick)}")
        shares = []
        for image in given.regressed:
            with copy_of(root) as copy:
                shares.append(until_failure(copy, image) / yardstick.wall)
            print(f"first failure of {image}: {shares[-1]:.2f} of the time", flush=True)
        if shares:
            print(f"first failure, median: {median(shares):.2f} of the time")
        if given.reduce:
            promote(root, given.same)


if __name__ == "__main__":
    main()
