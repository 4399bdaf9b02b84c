"""Blind search: a subject that looks for one black and one silent second in five minutes.

python -m benchmarks.blind [SEED]...
"""

import random
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import clips, doit, workspace

SECONDS = 300
SETTINGS = """
[subject]
kind = "command"
command = ["ffmpeg", "-threads", "1", "-i", "{file}", "-vf", "blackdetect=0.7",
           "-af", "silencedetect=d=0.7", "-f", "null", "-"]
detections = ['(black)_start', '(silence)_start']
"""


def make_samples(folder: Path, seed: int) -> None:
    black, silent = (round(random.Random(f"{seed}{n}").uniform(5, SECONDS - 5), 2) for n in "ab")
    video = f"testsrc2=s=160x90:r=24,drawbox=c=black:t=fill:enable='between(t,{black},{black + 1})'"
    audio = f"sine=r=48000,volume=0:enable='between(t,{silent},{silent + 1})'"
    ffmpeg, first = ["ffmpeg", "-v", "error", "-nostdin"], folder / f"{seed}.mkv"
    sources = ["-f", "lavfi", "-i", video, "-f", "lavfi", "-i", audio, "-t", str(SECONDS)]
    codecs = ["-c:v", "libx264", "-preset", "veryfast", "-g", "48", "-c:a", "ac3", "-b:a", "64k"]
    subprocess.run([*ffmpeg, *sources, *codecs, first], check=True)
    for other in (".ts", ".mp4"):
        subprocess.run([*ffmpeg, "-i", first, "-c", "copy", first.with_suffix(other)], check=True)


def main() -> None:
    with workspace(SETTINGS) as root:
        for seed in sys.argv[1:] or ["1"]:
            make_samples(root / "full", int(seed))
        doit(root, "reduce")
        for entry in clips(root):
            gain = entry["source_bytes"] / entry["clip_bytes"]
            print(f"{entry['file']}: {gain:.0f}x, {entry['gate']}, {entry['subject_runs']} runs")


if __name__ == "__main__":
    main()
