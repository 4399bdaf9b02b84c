"""A small media cleaner, which `benchmarks.regressions` breaks in one way after another.

python cleaner.py FILE FOLDER

It replaces FILE with a tidy Matroska file, and writes a thumbnail into FOLDER. It says what it
found, and nothing of what it wrote.
"""

import json
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

TOOLS = ""
ENCODER = "-c:v libx264 -preset veryfast -crf 22"
KEPT_AUDIO = ("aac", "ac3")
LANGUAGE = "eng"
LEAST_COMBED_FRAMES = 12

Stream = dict[str, Any]


def run(tool: str, *words: str | Path) -> subprocess.CompletedProcess[str]:
    argv = [TOOLS + tool, "-hide_banner", *words]
    return subprocess.run(argv, capture_output=True, errors="replace", stdin=subprocess.DEVNULL)


def probe(file: Path, options: str) -> Any:
    return json.loads(run("ffprobe", "-of", "json", *options.split(), file).stdout or "{}")


def scan(file: Path, options: str) -> str:
    words = ("-nostats", "-threads", "1", "-i", file, *options.split(), "-f", "null", "-")
    return run("ffmpeg", *words).stderr


def is_damaged(file: Path) -> bool:
    log = scan(file, "-v error -map 0:V -map 0:a?")
    return any("monotonic" not in line for line in log.splitlines())


def look_at_pictures(file: Path) -> tuple[bool, bool]:
    """Whether the video has combing, and whether it has captions."""
    marks = "sidedata=select:A53_CC,metadata=add:captions:1,metadata=print:captions"
    log = scan(file, f"-an -sn -vf split[a][b];[a]{marks},nullsink;[b]idet=1.2")
    counts = re.findall(r"Multi frame detection: TFF: *(\d+) BFF: *(\d+)", log)
    combed = sum(int(count) for pair in counts for count in pair)
    return combed >= LEAST_COMBED_FRAMES, "captions=1" in log


def repeats_audio_times(file: Path) -> bool:
    packets = probe(file, "-select_streams a:0 -show_entries packet=pts").get("packets", ())
    return any(a >= b for a, b in pairwise(each["pts"] for each in packets if "pts" in each))


def video_options(video: Stream, combed: bool, captioned: bool) -> str:
    if combed:
        return f"{ENCODER} -a53cc 0 -vf yadif"
    if captioned and video["codec_name"] == "h264":
        return "-c:v copy -bsf:v filter_units=remove_types=6"
    return "-c:v copy"


def audio_options(tracks: list[Stream], retimed: bool) -> str:
    options = ""
    for n, track in enumerate(tracks):
        if retimed or track["codec_name"] not in KEPT_AUDIO:
            options += f" -c:a:{n} ac3 -ar:a:{n} 48000 -filter:a:{n} asetpts=N/SR/TB"
        if track.get("tags", {}).get("language", "und") == "und":
            options += f" -metadata:s:a:{n} language={LANGUAGE}"
        options += f" -metadata:s:a:{n} title= -disposition:a:{n} {0 if n else 'default'}"
    return options


def subtitle_options(tracks: list[Stream]) -> str:
    titles = (track.get("tags", {}).get("title", "") for track in tracks)
    return " ".join(f"-disposition:s:{n} forced" for n, t in enumerate(titles) if "Forced" in t)


def rewrite(file: Path, options: str, thumbnail: Path) -> None:
    draft, result = file.with_name("draft.tmp"), file.with_suffix(".mkv")
    tracks = "-map 0:V:0 -map 0:a? -map 0:s? -c copy -map_metadata:g -1 -map_chapters 0"
    picture = "-map 0:V:0 -frames:v 1 -update 1 -vf scale=96:-2"
    outputs = (*f"{tracks} {options} -f matroska".split(), draft, *picture.split(), thumbnail)
    if run("ffmpeg", "-i", file, *outputs).returncode:
        sys.exit("error: the file cannot be written")
    file.unlink()
    draft.rename(result)


def main() -> None:
    file, folder = map(Path, sys.argv[1:])
    streams = probe(file, "-show_streams").get("streams", ())
    video, audio, subtitles = (
        [stream for stream in streams if stream["codec_type"] == kind]
        for kind in ("video", "audio", "subtitle")
    )
    if not video or is_damaged(file):
        sys.exit("error: the file does not decode")
    (combed, captioned), retimed = look_at_pictures(file), repeats_audio_times(file)
    for finding, holds in {"combing": combed, "captions": captioned, "timestamps": retimed}.items():
        if holds:
            print("found:", finding)
    options = (
        video_options(video[0], combed, captioned),
        audio_options(audio, retimed),
        subtitle_options(subtitles),
    )
    rewrite(file, " ".join(options), folder / f"{file.stem}.jpg")


if __name__ == "__main__":
    main()
