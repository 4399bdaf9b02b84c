"""The synthetic fixtures, and `check` on them after a change of build.

python -m benchmarks.short_runs [corpus.toml]
"""

import json
import sys
import time
from pathlib import Path

from benchmarks.measuring import doit, workspace
from synthetic import FIXTURES, Builder, Options
from synthetic.options import read_size

HDR = ("hdr10-base", "hdr10-multitrack", "hdr10-cc", "hdr10plus-cc")


def subject_seconds(root: Path) -> float:
    """Of each run in the cache that is a subject's, from its start to its end."""
    runs = (json.loads(path.read_bytes())[1] for path in root.glob(".corpus/raw/*/*/run.json"))
    return sum(run["seconds"] for run in runs if "tracks" not in run["exit_codes"])


def building_seconds(cache: Path, size: str) -> float:
    builder, began = Builder(cache), time.perf_counter()
    for name in HDR:
        builder.build(FIXTURES[name].recipe, Options(size=read_size(size)))
    return time.perf_counter() - began


def main() -> None:
    for size in ("320x180", "4k"):
        with workspace() as root:
            proved = doit(root, "synth", "--size", size, *HDR)
            built = building_seconds(root / "cache", size)
        print(f"the HDR fixtures at {size}: built in {built:.2f} s; with proofs, {proved}")
    with workspace(Path(sys.argv[1]).read_text() if sys.argv[1:] else "") as root:
        print(f"all fixtures, proved: {doit(root, 'synth')}")
        doit(root, "accept")
        # Past every cache, as after a change of build. On one thread, so that times add up.
        doit(root, "forget", "check")
        check, subject = doit(root, "-n", "1", "check"), subject_seconds(root)
        print(f"check: {check}, of which the subject took {subject:.2f} s")
        print(f"our share: {check.seconds / subject - 1:.1%} of the subject's time")
        print(f"check again: {doit(root, 'check')}")


if __name__ == "__main__":
    main()
