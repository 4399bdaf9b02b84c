"""Every task on many tiny samples, beside plain doit on the same files.

    python -m benchmarks.scale [COUNT]...

The subject is `cat`, and ffprobe is a stand-in that finds no track, so what is measured is this
program's own work. The real ffprobe adds its start-up time to the first build of each sample.
"""

import os
import sys
from pathlib import Path

from benchmarks.measuring import Cost, doit, median_of, workspace

SETTINGS = """
[subject]
kind = "command"
command = ["cat", "{file}"]
detections = ['^found: (.+)']
errors = ['^error: (.+)']
"""
PLAIN_DODO = """
from pathlib import Path

NAMES = sorted(path.name for path in Path("../full").glob("*.mkv"))

def stage(source, target):
    for name in NAMES:
        path = f"{target}/{name}"
        yield {"name": name, "file_dep": [f"{source}/{name}"], "targets": [path],
               "actions": [(write, [path])]}

def write(path):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(path)

def task_first():
    yield from stage("../full", "first")

def task_second():
    yield from stage("first", "second")
"""
AFTER_THE_BUILD = (
    ("list",),
    ("status",),
    ("audit",),
    ("accept",),
    ("snapshot",),
    ("check",),
    ("report",),
    ("explain", "00001.mkv"),
    ("regress",),
    ("compare",),
    ("gc",),
    ("doctor",),
)


def measure(root: Path, count: int) -> dict[str, Cost]:
    for number in range(count):
        text = f"found: kind {number % 50}\nerror: fault {'abcdefg'[number % 7]} at {number}\n"
        (root / f"full/{number:05}.mkv").write_text(text)
    (plain := root / "plain").mkdir()
    (plain / "dodo.py").write_text(PLAIN_DODO)
    doit(plain)
    (stand_ins := root / "bin").mkdir()
    (stand_ins / "ffprobe").write_text("#!/bin/sh\necho {}\n")
    (stand_ins / "ffprobe").chmod(0o755)
    path = os.environ["PATH"]
    os.environ["PATH"] = f"{stand_ins}:{path}"
    costs = {"first build": doit(root, "reduce"), "no-op": median_of(5, root, "reduce")}
    costs["plain doit's no-op"] = median_of(3, plain)
    changes = []
    for attempt in range(5):
        (root / "full/00000.mkv").write_text(f"found: change {attempt}\n")
        changes.append(doit(root, "reduce"))
    costs["one sample changed"] = sorted(changes)[2]
    os.environ["PATH"] = path
    costs |= {" ".join(words): doit(root, *words) for words in AFTER_THE_BUILD}
    doit(root, "synth:clean")
    return costs | {"synth:clean, cached": median_of(3, root, "synth:clean")}


def main() -> None:
    for count in map(int, sys.argv[1:] or ["1", "1000", "10000"]):
        with workspace(SETTINGS) as root:
            costs = measure(root, max(count, 2))
        print(f"\n{count:,} samples")
        for name, cost in costs.items():
            print(f"  {name:22}{cost}")
        ratio = costs["plain doit's no-op"].seconds / costs["no-op"].seconds
        print(f"  plain doit's no-op over ours: {ratio:.1f}", flush=True)


if __name__ == "__main__":
    main()
