"""Counts probe's false and missed findings of combing, by idet alone and with the checks on it.

    python benchmarks/interlacing.py [--seed N] [--count N] [--footage FILE ...]
    python benchmarks/interlacing.py [--fixtures] [--survey FILE ...]

The first form makes videos whose truth is known, from drawn pictures and from any progressive
footage that is given, in sizes, rates and encodings drawn from the seed. The second lists what is
found in files as they are, for the reader to judge. The ffmpeg that is first on PATH is measured.
"""

import argparse
import os
import random
import string
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from corpus_tasks.media.scan.combing import CHECKED_IDET, IDET, Combing
from corpus_tasks.media.scan.steps import decode_step
from synthetic import FIXTURES, Builder

FRAMES = 96
FRAME = "s={width}x{height}:r={rate}"
STILL = "trim=end_frame=1,loop=-1:1,setpts=N/{rate}/TB"
LIFE = "life=s=64x36:r={rate}:seed={seed}:ratio=0.4:mold=8:life_color=#e0b070"
PICTURES = {
    "testsrc2": f"testsrc2={FRAME}",
    "blurred": f"testsrc2={FRAME},gblur=sigma={{blur}}",
    "testsrc": f"testsrc={FRAME}",
    "grain": f"{LIFE},tmix=12,scale={{width}}:{{height}},format=yuv420p,noise=c0s=6:c0f=t",
    "bars": f"smptehdbars={FRAME},scroll=h={{speed}}",
    "rising": f"testsrc2={FRAME},scroll=v={{speed}}",
    "diagonal pan": f"mandelbrot={FRAME}:maxiter=99,{STILL},scroll=h={{speed}}:v=-{{speed}}",
    "rotation": f"rgbtestsrc={FRAME},format=yuv420p,rotate=t/2",
    "sierpinski": f"sierpinski={FRAME}:seed={{seed}}:jump=3",
    "box": f"smptebars={FRAME}[a];color=white:s=48x32:r={{rate}}[b];"
    "[a][b]overlay='mod(t*90,W-w)':'mod(t*50,H-h)'",
    "credits": f"color=black:{FRAME},format=yuv444p,drawtext=text='{{words}}':fontcolor=white"
    ":fontsize={font}:line_spacing=6:x=8:y=h/2-n*{lines}",
}
FOOTAGE = "movie={file},setpts=N/{rate}/TB,fps={rate},scale={width}:{height}"
TREATMENTS = {
    "as shot": "null",
    "panned": "scroll=h={speed}",
    "tilted": "scroll=v={speed}",
    "line-doubled": "field=top,scale=iw:2*ih:flags=neighbor",
}
# The pictures that go into one frame, and the filter that puts them there.
WEAVES = {
    "progressive": (1, "null"),
    "tff": (2, "tinterlace=interleave_top"),
    "bff": (2, "tinterlace=interleave_bottom"),
}
SIZES = ((192, 108), (320, 180), (352, 288), (640, 360), (720, 480), (1280, 720))
ENCODINGS = (
    "-c:v libx264 -preset ultrafast -g 24",
    "-c:v libx264 -preset veryfast -crf 26",
    "-c:v libx264 -preset superfast -flags +ilme+ildct",
    "-c:v mpeg2video -q:v 4",
    "-c:v mpeg4 -q:v 6",
)
MEASURES = {"idet alone": IDET, "checked": CHECKED_IDET}
CPU_SECONDS = dict.fromkeys(MEASURES, 0.0)


def findings(file: Path) -> tuple[str, ...]:
    """Returns none, partly or mostly for each measure."""
    found = []
    for name, filters in MEASURES.items():
        with tempfile.TemporaryFile("w+") as printed:
            argv = decode_step(file.resolve(), filters).argv
            process = subprocess.Popen(argv, stdout=printed, stderr=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            CPU_SECONDS[name] += usage.ru_utime + usage.ru_stime
            printed.seek(0)
            combing = Combing.parse(line.rstrip("\n") for line in printed)
        found.append(
            "mostly" if combing.is_mostly_combed else "partly" if combing.spans else "none"
        )
    return tuple(found)


def sources(footage: Iterable[Path]) -> dict[str, str]:
    """Returns filter graphs by name. The footage's paths must need no quoting in one."""
    return PICTURES | {
        f"{file.name}, {name}": f"{FOOTAGE.replace('{file}', str(file))},{treatment}"
        for file, (name, treatment) in product(footage, TREATMENTS.items())
    }


def generate(file: Path, source: str, weave: str, draw: random.Random) -> str:
    """Writes a video, and returns its description."""
    (width, height), encoding = draw.choice(SIZES), draw.choice(ENCODINGS)
    rate, (pictures, weaving) = draw.choice((24, 25, 30, 60)), WEAVES[weave]
    words = ("".join(draw.choices(string.ascii_lowercase + "   ", k=24)).title() for _ in range(80))
    looks = {
        "blur": draw.uniform(0.5, 3),
        "speed": draw.uniform(0.002, 0.02),
        "seed": draw.randrange(1000),
        "words": "\n".join(words),
        "font": draw.randint(12, 32),
        "lines": draw.choice((1, 2, 2, 3, 4, 6)),
    }
    picture = source.format(width=width, height=height, rate=rate * pictures, **looks)
    graph = f"{picture},format=yuv420p,{weaving},setfield=prog"
    output = ("-frames:v", str(FRAMES), "-r", str(rate), *encoding.split(), str(file))
    subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", "-y", "-lavfi", graph, *output], check=True
    )
    return f"{weave}, {width}x{height} at {rate}, {encoding}"


def score(file: Path, graphs: dict[str, str], seed: int, count: int) -> None:
    draw, outcomes = random.Random(seed), Counter[tuple[str, str, str]]()
    # Progressive video has as many tries as both field orders together.
    for _, name, weave in product(range(count), graphs, ("progressive", *WEAVES)):
        description = generate(file, graphs[name], weave, draw)
        truth = "progressive" if weave == "progressive" else "interlaced"
        before, after = findings(file)
        outcomes.update(zip([truth] * 2, MEASURES, (before, after), strict=True))
        if after != ("none" if truth == "progressive" else before):
            print(f"{name}, {description}: {before} by idet alone, {after} when checked")
    for truth, measure in product(("progressive", "interlaced"), MEASURES):
        tally = (
            f"{outcomes[truth, measure, each]} {each}" for each in ("mostly", "partly", "none")
        )
        print(f"{truth}, {measure}: {', '.join(tally)}")


def stats(files: Iterable[tuple[str, Path]]) -> None:
    clean = 0
    for name, file in files:
        before, after = findings(file)
        if before == after == "none":
            clean += 1
        else:
            print(f"{name}: {before} by idet alone, {after} when checked")
    print(f"Neither finds combing in the other {clean} files.")


def fixtures(folder: Path) -> Iterator[tuple[str, Path]]:
    builder = Builder(folder)
    return ((name, builder.build(fixture.recipe)) for name, fixture in FIXTURES.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1, help="rounds of four videos to a source")
    parser.add_argument("--footage", nargs="+", type=Path, default=[])
    parser.add_argument("--survey", nargs="+", type=Path, default=[])
    parser.add_argument("--fixtures", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.fixtures:
            stats(fixtures(folder))
        if options.stats:
            stats((file.name, file) for file in options.stats)
        if not (options.fixtures or options.stats):
            score(folder / "video.mkv", sources(options.footage), options.seed, options.count)
    for measure, seconds in CPU_SECONDS.items():
        print(f"The decodes took {seconds:.1f} s of CPU time, {measure}.")


if __name__ == "__main__":
    main()
