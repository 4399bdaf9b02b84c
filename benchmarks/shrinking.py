"""`corpus-tasks shrink` beside shrinkray, on five generated files and under one time limit.

Both run the same script, which counts the runs, and must keep the same line of ffmpeg's. A result
is valid if ffprobe finds the same container with packets in it, and decoding it gives no error that
the original does not. shrinkray needs Python 3.12, so give it a venv of its own.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from measuring import BIN

from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.report.words import size

FFMPEG = "ffmpeg -nostdin -v error -threads 1"
SECONDS_TO_END = 5


class Case(NamedTuple):
    name: str
    video: str  # the size and the codec of two seconds, which are repeated
    megabytes: int
    audio: str
    damaged: str  # the stream that is damaged, at 70% of the length
    pattern: str


H264 = "-c:v libx264 -preset ultrafast -g 25"
CASES = (
    Case("h264.mkv", f"320x180 {H264}", 5, "ac3", "v", "error while decoding MB"),
    Case("h264.mp4", f"640x360 {H264} -qp 12", 20, "ac3", "v", "error while decoding MB"),
    # shrinkray takes a .ts file for TypeScript.
    Case("mpeg2.m2t", "640x360 -c:v mpeg2video -q:v 1", 50, "mp2", "v", "ac-tex damaged"),
    Case("ac3.mkv", "640x360 -c:v mjpeg -q:v 1", 120, "ac3", "a", "error decoding the audio block"),
    Case("ac3.avi", "320x180 -c:v rawvideo", 300, "ac3", "a", "error decoding the audio block"),
)
PACKETS_A_SECOND = {"v": 25, "a": 48000 / 1536}


def make(case: Case, folder: Path) -> Path:
    picture, codec = case.video.split(" ", 1)
    piece, path = folder / f"piece{Path(case.name).suffix}", folder / case.name
    shell(f"{FFMPEG} -f lavfi -i testsrc2=s={picture}:r=25:d=2 {codec} {piece}")
    repeats = round(case.megabytes * 1e6 / piece.stat().st_size)
    seconds, playlist = 2 * repeats, folder / "playlist"
    playlist.write_text(f"file {piece.name}\nduration 2\n" * repeats)
    packet = round(0.7 * seconds * PACKETS_A_SECOND[case.damaged])
    amount, last = (200, packet) if case.damaged == "v" else (20, packet + 7)
    shell(
        f"{FFMPEG} -f concat -i {playlist} -f lavfi -i anoisesrc=r=48000:seed=1 -t {seconds} "
        f"-c:v copy -c:a {case.audio} -b:a 64k -metadata title=Holiday "
        f"-bsf:{case.damaged} 'noise=amount={amount}*between(n\\,{packet}\\,{last})' {path}"
    )
    return path


def shell(line: str) -> None:
    subprocess.run(line, shell=True, check=True)


def script(path: Path, text: str) -> Path:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def run_for(limit: float, argv: list[str | Path], folder: Path) -> str:
    """Run a reducer, and return how it ended. At the limit it gets a Ctrl-C, and then is killed."""
    began = time.monotonic()
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log, start_new_session=True)
    try:
        if process.wait(limit):
            sys.exit(f"{argv[0]} failed:\n{(folder / 'log').read_text(errors='replace')[-1000:]}")
        return f"{time.monotonic() - began:.0f} s"
    except subprocess.TimeoutExpired:
        return "stopped"
    finally:
        for ending in (signal.SIGINT, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(SECONDS_TO_END)


def errors_of(path: Path) -> set[str]:
    argv = [*FFMPEG.split(), "-i", path, "-f", "null", "-"]
    lines = subprocess.run(argv, capture_output=True, errors="replace").stderr.splitlines()
    return {shape_of(line) for line in lines if not line.startswith(" ")}


def measure(case: Case, shrinkray: str, limit: float, folder: Path) -> None:
    source, runs = make(case, folder), folder / "runs"
    container, known = take_inventory(source).container, errors_of(source)
    if not any(case.pattern in shape for shape in known):
        sys.exit(f"this ffmpeg does not say '{case.pattern}' of {case.name}, but {known}")
    decode = f'{FFMPEG} -i "$1" -map 0:{case.damaged} -f null -'
    tool = script(folder / "tool", f"echo >> {runs}\nexec {decode}")
    test = script(folder / "test", f'{tool} "$1" 2>&1 | grep -qa {shlex.quote(case.pattern)}')
    ours, theirs = folder / f"small{source.suffix}", folder / f"copy{source.suffix}"
    shutil.copyfile(source, theirs)
    calls: dict[Path, list[str | Path]] = {
        ours: [
            *(BIN / "corpus-tasks", "shrink", source, "-o", ours),
            *("--errors", case.pattern, "--", tool, "{file}"),
        ],
        theirs: [
            *(shrinkray, "--ui=basic", "--parallelism=1", "--input-type=arg", "--formatter=none"),
            *("--no-history", "--timeout=0", test, theirs),
        ],
    }
    cells = [case.name, size(source.stat().st_size)]
    for result, argv in calls.items():
        runs.write_text("")
        cells += (run_for(limit, argv, folder), str(runs.stat().st_size))
        if not result.exists():
            cells += ("no result", "-")
            continue
        found, errors = take_inventory(result), errors_of(result)
        is_valid = found.container == container and found.has_packets and errors <= known
        has_bug = not subprocess.run([test, result]).returncode
        cells += (
            size(result.stat().st_size),
            ("yes" if is_valid else "no") if has_bug else "no bug",
        )
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrinkray", default="shrinkray", help="its path, if it is not on PATH")
    parser.add_argument("--limit", type=float, default=300, help="seconds for each tool and file")
    parser.add_argument("names", nargs="*", help="the files to measure; by default all five")
    given = parser.parse_args()
    os.environ["SHRINKRAY_LLM"] = "0"  # Or its newer releases download a language model.
    if not (shrinkray := shutil.which(given.shrinkray)):
        parser.error("shrinkray is not on PATH. Install it, or name it with --shrinkray.")
    print("| File | Size | `shrink` | Runs | Result | Valid | shrinkray | Runs | Result | Valid |")
    print("|---" * 10 + "|")
    for case in CASES:
        if case.name in given.names or not given.names:
            with tempfile.TemporaryDirectory() as folder:
                measure(case, os.path.abspath(shrinkray), given.limit, Path(folder))


if __name__ == "__main__":
    main()
