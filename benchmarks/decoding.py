"""probe's CPU time beside a bare decode's, and its speed on two cores beside that on one.

    python -m benchmarks.decoding FOLDER [--two-cores PATTERN]

Each file is catalogued alone in a new workspace, so probe's figures include doit's start and the
hashing. It costs three decodes of each file, or two where the pattern does not match its name.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measuring import doit, workspace

CORES = sorted(os.sched_getaffinity(0))


class Catalogued(NamedTuple):
    cpu_seconds: float
    seconds: float
    entries: list[dict[str, Any]]


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bare_decode(file: Path) -> float:
    """Returns its CPU time."""
    os.sched_setaffinity(0, CORES[:1])
    before, tracks = cpu_of_children(), ("-map", "0:v?", "-map", "0:a?")
    source = ("-threads", "1", "-i", f"file:{file}")
    argv = ("ffmpeg", "-nostdin", "-v", "quiet", *source, *tracks, "-f", "null", "-")
    subprocess.run(argv, check=False)
    return cpu_of_children() - before


def catalogued(file: Path, cores: int) -> Catalogued:
    os.sched_setaffinity(0, CORES[:cores])
    with workspace() as root:
        shutil.copyfile(file, root / "full" / file.name)
        before = cpu_of_children()
        seconds = doit(root, "catalog:full").seconds
        entries = json.loads((root / "full/catalog.json").read_bytes())["files"]
        return Catalogued(cpu_of_children() - before, seconds, entries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--two-cores", default="*", metavar="PATTERN")
    options = parser.parse_args()
    if len(CORES) < 2:
        sys.exit("This needs two cores.")
    files = sorted(each for each in options.folder.glob("*.*") if each.suffix != ".json")
    if not files:
        sys.exit(f"{options.folder} holds no media files.")
    bare_total = probe_total = 0.0
    for file in files:
        bare, one = bare_decode(file), catalogued(file, cores=1)
        bare_total, probe_total = bare_total + bare, probe_total + one.cpu_seconds
        print(f"{file.name}\n  CPU: {ratio(one.cpu_seconds, bare)} of a bare decode", flush=True)
        if file.match(options.two_cores):
            two = catalogued(file, cores=2)
            print(f"  two cores: {ratio(one.seconds, two.seconds)} times as fast", flush=True)
            if one.entries != two.entries:
                sys.exit("Its entry depends on the number of cores.")
    print(f"CPU in all: {ratio(probe_total, bare_total)} of a bare decode")


def ratio(first: float, second: float) -> str:
    return f"{first:.1f} s / {second:.1f} s = {first / second:.2f}"


if __name__ == "__main__":
    main()
