"""`doit scan` on a library of tiny files, of which five differ from the rest in one way each.

    python -m benchmarks.scanning [FILES] [SEED]

The corpus holds one file of each of the library's layouts. The others differ from those in length,
title and languages. The subject is `probe`, and its runs are counted in the cache.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from benchmarks.measuring import doit, workspace

H264, HEVC = "-c:v libx264", "-c:v libx265 -x265-params log-level=none"
# Each layout has an extension, codecs, and numbers of audio and subtitle tracks.
LAYOUTS = [
    *product(["mkv"], [H264, HEVC], ["aac", "ac3", "eac3"], [1, 3], [0, 2]),
    *product(["mp4"], [H264, HEVC], ["aac", "ac3"], [1], [0]),
    *product(["avi"], ["-c:v mpeg4"], ["ac3", "libmp3lame"], [1], [0]),
]
LANGUAGES = ["eng", "ger", "fre", "spa", "ita", "jpn", "pol", "swe", "kor", "tur"]
# Each is a Matroska layout with these options. No trait shows those that the subject must find.
NOVELTIES = {
    "a new codec": "-c:a:0 flac",
    "hdr": "-color_trc smpte2084",
    "an interlaced flag": "-flags +ildct",
    "a font": "-attach text.srt -metadata:s:t mimetype=font/ttf",
    "six channels": "-ac 6",
    "a title that implies a flag": "-metadata:s:s:1 title=Forced",
    "two default tracks": "-disposition:a:0 default -disposition:a:1 default",
    "no index": "-live 1",
}
NOVEL_LAYOUT = ("mkv", H264, "ac3", 3, 2)
TITLE = b"A film numbered ######"


def encode(folder: Path, layout: tuple[str, str, str, int, int], seconds: int, more: str) -> bytes:
    """Return a file whose title and Matroska languages are placeholders."""
    extension, video, audio, sounds, texts = layout
    (folder / "text.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHello\n")
    sources = ("testsrc2=size=64x48:rate=5", "anullsrc=sample_rate=48000:channel_layout=stereo")
    words = [word for source in sources for word in ("-f", "lavfi", "-i", source)]
    words += ["-i", "text.srt", "-map", "0", *["-map", "1"] * sounds, *["-map", "2"] * texts]
    words += ["-t", str(seconds), *video.split(), "-c:a", audio, "-b:a", "64k"]
    for track in range(1, 1 + sounds + texts) if extension == "mkv" else ():
        words += [f"-metadata:s:{track}", f"language=#{track}#", "-write_crc32", "0"]
    words += ["-metadata", f"title={TITLE.decode()}", *more.split(), f"made.{extension}"]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *words], cwd=folder, check=True)
    return (folder / f"made.{extension}").read_bytes()


def write(path: Path, template: bytes, number: int, languages: list[str]) -> None:
    content = template.replace(TITLE, TITLE.replace(b"######", b"%06d" % number))
    for track, language in enumerate(languages, 1):
        content = content.replace(b"\x83#%d#" % track, b"\x83" + language.encode())
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def build(library: Path, full: Path, count: int, seed: int) -> dict[str, str]:
    """Write the library and the samples, and return what is novel in each of five files."""
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        made = {(each, n): encode(Path(folder), each, n, "") for each in LAYOUTS for n in (1, 2)}
        kinds = chance.sample(sorted(NOVELTIES), 5)
        novel = {kind: encode(Path(folder), NOVEL_LAYOUT, 1, NOVELTIES[kind]) for kind in kinds}
    for number, layout in enumerate(LAYOUTS):
        languages = (LANGUAGES * 2)[number % len(LANGUAGES) :]
        write(full / f"{number}.{layout[0]}", made[layout, 1], count + number, languages)
    planted, places = {}, dict(zip(chance.sample(range(count), 5), kinds, strict=True))
    for number in range(count):
        layout = NOVEL_LAYOUT if number in places else chance.choice(LAYOUTS)
        name = f"shelf {number % 40}/film {number}.{layout[0]}"
        template = novel[places[number]] if number in places else made[layout, chance.randint(1, 2)]
        write(library / name, template, number, chance.sample(LANGUAGES, 5))
        planted |= {name: places[number]} if number in places else {}
    return planted


def ffprobe_milliseconds(files: list[Path]) -> float:
    began = time.perf_counter()
    for file in files:
        subprocess.run(["ffprobe", "-show_streams", file], capture_output=True, check=True)
    return 1000 * (time.perf_counter() - began) / len(files)


def main(count: int = 2000, seed: int = 1) -> None:
    with workspace() as root, tempfile.TemporaryDirectory() as folder:
        planted = build(Path(folder), root / "full", count, seed)
        doit(root, "catalog:full")
        for scan in ("first", "second"):
            before = {*root.glob(".corpus/raw/??/*")}
            cost = doit(root, "scan", folder, "--json", "scan.json")
            runs = len({*root.glob(".corpus/raw/??/*")} - before)
            print(f"The {scan} scan: {cost}, {runs} subject runs ({runs / count:.2%} of the files)")
        new = json.loads((root / "scan.json").read_bytes())["new"]
        for each in new:
            print(f"  {planted.get(each['file'], 'NOT NOVEL')}: {', '.join(each['brings'])}")
        found = len(planted.keys() & {each["file"] for each in new})
        print(f"Proposed {len(new)} of {count:,} files, with {found} of the 5 novel ones.")
        alone = ffprobe_milliseconds([Path(folder, name) for name in planted] * 4)
        print(f"One ffprobe for each file would take {alone:.0f} ms a file.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
