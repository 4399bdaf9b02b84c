"""Hashing beside doit's md5, a mount beside a copy, and every task's memory on large inputs.

    python -m benchmarks.big_files [GIGABYTES]...

It needs about four times the largest size free under $TMPDIR.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from doit.dependency import get_file_md5

from benchmarks.measuring import doit, workspace
from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.media.matroska.splice import splice
from corpus_tasks.model.windows import Window

QUIET = '[subject]\nkind = "command"\ncommand = ["test", "-s", "{file}"]'
ONLY_READS = "\nonly_reads = true"
LOUD = """
[subject]
kind = "command"
command = ["sh", "-c", "yes 'error: this line and the next\\nrepeat for ever' | head -c $0",
           "BYTES", "{file}"]
errors = ['^error: (.+)']
"""
TASKS = ("catalog:full", "reduce", "audit", "accept", "snapshot", "check", "regress", "report")


def make_sample(path: Path, gigabytes: int) -> None:
    """A second of noise, over and over: about 12 MB for each second."""
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin"]
    with tempfile.NamedTemporaryFile(suffix=".mkv") as piece:
        noise = ["-f", "lavfi", "-i", "testsrc2=s=1280x720:r=24,noise=alls=40:allf=t", "-t", "1"]
        codec = ["-c:v", "libx264", "-preset", "ultrafast", "-qp", "24"]
        subprocess.run([*ffmpeg, "-y", *noise, *codec, piece.name], check=True)
        loops = str(gigabytes * 10**9 // Path(piece.name).stat().st_size)
        subprocess.run(
            [*ffmpeg, "-stream_loop", loops, "-i", piece.name, "-c", "copy", path], check=True
        )


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def main() -> None:
    for gigabytes in map(int, sys.argv[1:] or ["1", "10"]):
        print(f"\n{gigabytes} GB")
        with workspace(QUIET) as root:
            make_sample(sample := root / "full/large.mkv", gigabytes)
            hash_file(sample)  # Into the page cache, for both alike.
            md5, blake3 = seconds(get_file_md5, sample), seconds(hash_file, sample)
            print(f"  md5 {md5:.2f} s, blake3 {blake3:.2f} s: {md5 / blake3:.1f} times faster")
            windows = [Window(20, 21), Window(60, 61)]
            print(
                f"  splicing two windows: {seconds(splice, sample, windows, root / 'clip'):.2f} s"
            )
            for settings, way in ((QUIET + ONLY_READS, "through a mount"), (QUIET, "on a copy")):
                with workspace(settings) as other:
                    (other / "full/large.mkv").symlink_to(sample)
                    print(f"  hashing it, and starting {way}: {doit(other, 'catalog:full')}")
            for task in TASKS:
                print(f"  {task:14}{doit(root, task)}", flush=True)
        with workspace(LOUD.replace("BYTES", str(gigabytes * 10**8))) as root:
            (root / "full/small.mkv").write_text("x")
            print(f"  a subject that prints {gigabytes / 10:g} GB: {doit(root, 'catalog:full')}")


if __name__ == "__main__":
    main()
