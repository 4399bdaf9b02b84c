"""Kills runs at random moments, and counts those after which anything was lost or left behind.

    python -m benchmarks.kills [COUNT] [--seed N]

Each kill is the drill of tests/drills/test_kills.py. It takes turns over catalog, reduce, snapshot,
accept and gc, and over kill -9 and SIGTERM. A kill that comes too late is not counted.
"""

import argparse
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from signal import SIGKILL, SIGTERM

from synthetic import Builder, Options
from tests.drills.scenes import TASKS, kill_at_random, make_scenes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int, nargs="?", default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    failed, repeats = 0, Counter()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        builder = Builder(folder / "media")
        scenes = make_scenes(folder, lambda recipe, **how: builder.build(recipe, Options(**how)))
        kinds = islice(cycle(product(TASKS, (SIGKILL, SIGTERM))), options.count)
        for number, (task, signal) in enumerate(kinds, 1):
            try:
                repeated = drill(scenes[task], folder, signal, Random(f"{options.seed} {number}"))
            except AssertionError:
                failed += 1
                print(f"{number}: {task}, {signal.name}: FAILED\n{traceback.format_exc()}")
            else:
                repeats[repeated] += 1
                print(f"{number}: {task}, {signal.name}: {repeated} run(s) repeated", flush=True)
    print(
        f"{options.count - failed} of {options.count} kills left all intact. "
        f"Subject runs repeated: {sum(repeats.elements())} in all, "
        f"at most {max(repeats, default=0)} after one kill."
    )
    return 1 if failed else 0


def drill(scene, folder, signal, random):
    while True:
        shutil.rmtree(folder / "workspace", ignore_errors=True)
        if (repeated := kill_at_random(scene, folder / "workspace", signal, random)) is not None:
            return repeated


if __name__ == "__main__":
    sys.exit(main())
