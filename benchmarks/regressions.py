"""Plants regressions and harmless changes in a small cleaner, and asks `doit check` about each.

python -m benchmarks.regressions [--seed N] [--repeats N] [--only WORDS] [--twins]

Each build is `cleaner.py` with one piece of its text replaced. A regression counts as caught only
if `check` exits 1 and says what went wrong. The seed decides the samples. OTHER_FFMPEG names the
bin folder of a second ffmpeg. The exit code is 1 after any miss or false alarm.

With --twins there are no fixtures. Each regression is put to the clips, and then to a fresh clone
that has only twins/. The exit code is 1 if the twins catch under 90% of what the clips catch.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import BIN, doit, workspace

CLEANER = Path(__file__).with_name("cleaner.py").read_text()
SETTINGS = f"""
[subject]
kind = "command"
command = [{json.dumps(sys.executable)}, "-I", "cleaner.py", "{{file}}", "{{out}}"]
detections = ['^found: (.+)']
errors = ['^error: (.+)', '^Traceback']
"""
FIXTURES = ("late-captions", "hdr10-base", "redundant-defaults", "font", "broken-slice")
DEEP_FIXTURES = ("deep-broken-slice", "deep-captions", "deep-combing", "deep-audio-timestamps")
SECONDS = 12


class Edit(NamedTuple):
    name: str
    old: str
    new: str
    said: str = ""  # a pattern for what `check` must say of a regression


def after(name: str, old: str, more: str, said: str = "") -> Edit:
    return Edit(name, old, old + more, said)


SOUND, PICTURE, THUMBNAIL = "asetpts=N/SR/TB", "-vf yadif", "scale=96:-2"
MUXING, LAST_STEP = "-map_chapters 0", "draft.rename(result)"
REGRESSIONS = (
    after("silence", SOUND, ",volume=0", "audio 1 is now silent"),
    after("a dropout", SOUND, ",volume=0:enable='between(t,0.3,0.8)'", "now has silence"),
    after("a dead channel", SOUND, ",pan=stereo|c0=c0", "channel 2 of audio 1 is now silent"),
    after("late audio", SOUND, "+0.5/TB", r"audio 1 starts 0\.\d+ s later"),
    after(
        "padded audio",
        SOUND,
        ",areverse,atrim=start=0.5,areverse,adelay=500:all=1",
        "audio 1 (plays|now opens)",
    ),
    after("quiet audio", SOUND, ",volume=-9dB", "dB quieter"),
    after("mono", SOUND, " -ac 1", "has 1 channel, not 2"),
    after("a shrunk picture", PICTURE, ",scale=128:72", "is 128x72"),
    after("a black picture", PICTURE, ",lutyuv=16:128:128", "is now black"),
    after("a frozen picture", PICTURE, ",split,freezeframes=1:99999:0", "frozen"),
    Edit("combing left", PICTURE, "-vf null", "now has combing"),
    Edit("captions left", "remove_types=6", "remove_types=12", "now has closed captions"),
    Edit("the wrong language", '"eng"', '"ger"', "language ger, not eng"),
    Edit("tags left", "-map_metadata:g -1", "-metadata title=", r"now has \d+ tag"),
    Edit("a track's title left", " title= ", " x= ", "audio 1 now has a title"),
    Edit("default flags left", "0 if n else", "'+0' if n else", "audio 2 now has the default flag"),
    Edit("no forced flag", '"Forced" in t', '"forced" in t', "no longer has the forced flag"),
    Edit("chapters lost", MUXING, "-map_chapters -1", "no longer has chapters"),
    after("attachments left", MUXING, " -map 0:t?", "now has 1 attachment"),
    Edit("subtitles lost", "-map 0:s? ", "", "subtitle 1 is gone"),
    Edit(
        "HDR metadata lost",
        'return "-c:v copy"\n',
        'return "-c:v copy -bsf:v filter_units=remove_types=39"\n',
        "no longer has the mastering display",
    ),
    Edit("a needless encode", '("aac", "ac3")', '("aac",)', "no longer copied"),
    after("a short file", MUXING, " -t 0.5", r"lasts 0\.\d+ s"),
    after(
        "a damaged file",
        LAST_STEP,
        "; b = result.read_bytes(); h = len(b) // 2"
        "; result.write_bytes(b[:h] + bytes(2000) + b[h + 2000 :])",
        "now has decode errors",
    ),
    after("an empty file", LAST_STEP, "; result.write_bytes(b'')", "empty file"),
    after("a stray file", LAST_STEP, "; draft.write_text('x')", "is now written"),
    after("no thumbnail", LAST_STEP, "; thumbnail.unlink()", "is no longer written"),
    after("a black thumbnail", THUMBNAIL, ",eq=brightness=-1:saturation=0", "is now black"),
    after("an upturned thumbnail", THUMBNAIL, ",vflip", "upside down"),
)
EARLY_STOPS = (
    after("verifying 3 minutes", "-v error", " -t 180", "deep-broken-slice: "),
    Edit("combing in 1,000 frames", "[b]idet", "[b]trim=end_frame=1000,idet", "deep-combing: "),
    Edit("captions in 3 minutes", "[a]{marks}", "[a]trim=end=180,{marks}", "deep-captions: "),
    after(
        "timestamps in 3 minutes", "packet=pts", " -read_intervals %180", "deep-audio-timestamps: "
    ),
)
HARMLESS = (
    Edit("a lower CRF", "-crf 22", "-crf 16"),
    Edit("a higher CRF", "-crf 22", "-crf 30"),
    Edit("another preset and thread count", "veryfast", "ultrafast -threads 7"),
    after("another audio bitrate", SOUND, " -b:a:{n} 320k"),
    after(
        "a date, and the index in front", MUXING, " -metadata creation_time=now -cues_to_front 1"
    ),
)


def make_samples(root: Path, seed: int) -> None:
    """A combed film with untidy tracks, and a sound MP4 that only needs another container."""
    chance = random.Random(seed)
    picture = (
        f"testsrc2=s=256x144:r=48,gblur=1,hue={chance.randrange(360)},"
        f"scroll={chance.uniform(0.004, 0.01)},noise=alls={chance.randrange(6)}:allf=t"
    )
    swell = f"(1.1+sin({chance.uniform(3, 6)}*t+t*t))"
    tones = "|".join(
        f"{level}*sin({chance.randrange(1500, 9000)}*t)*{swell}" for level in (0.3, 0.1)
    )
    cues = (f"{n}\n00:00:{n:02},100 --> 00:00:{n:02},600\nLine {n}\n\n" for n in range(SECONDS))
    (root / "lines.srt").write_text("".join(cues))
    chapter = f"[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND={SECONDS}\n"
    (root / "labels.txt").write_text(f";FFMETADATA1\ntitle=A film\ncomment=Ripped\n{chapter}")
    inputs = (
        f"-f lavfi -i {picture} -f lavfi -i aevalsrc={tones}:s=48000 -i lines.srt -i labels.txt"
    )
    encode = f"-t {SECONDS} -c:v libx264 -preset veryfast -crf 18 -g 48 -map 0 -map 1"
    film = (
        "-map 2 -map_metadata 3 -vf tinterlace=interleave_top,setfield=prog -c:a flac "
        "-metadata:s:a title=Stereo -metadata:s:s title=Forced full/film.mkv"
    )
    video = "-map_chapters -1 -r 24 -c:a aac full/video.mp4"
    words = f"ffmpeg -v error -nostdin {inputs} {encode} {film} {encode} {video}".split()
    subprocess.run(words, cwd=root, check=True)


class Trial:
    """Runs `check` on one build after another, and counts the right verdicts of each kind."""

    def __init__(self, root: Path, only: str) -> None:
        self.root, self.only = root, only
        self.right, self.tried = Counter[str](), Counter[str]()

    def accept(self, fixtures: tuple[str, ...]) -> None:
        (self.root / "cleaner.py").write_text(CLEANER)
        doit(self.root, "reduce", *(f"synth:{name}" for name in fixtures))
        doit(self.root, "accept")

    def check(self, kind: str, edit: Edit) -> bool:
        """Return whether the verdict on this build was asked for, and is right."""
        if self.only not in f"{kind}: {edit.name}":
            return False
        if edit.old and CLEANER.count(edit.old) != 1:
            sys.exit(f"{edit.name}: cleaner.py does not hold {edit.old!r} exactly once")
        (self.root / "cleaner.py").write_text(CLEANER.replace(edit.old, edit.new))
        done = subprocess.run(
            [BIN / "doit", "check"], cwd=self.root, capture_output=True, text=True
        )
        text = done.stdout + done.stderr
        said = re.search(f".*{edit.said}.*", text)
        # A build that merely crashes does not hold the regression that it was meant to.
        is_right = done.returncode == bool(edit.said) and said and "Traceback" not in text
        self.tried[kind] += 1
        self.right[kind] += bool(is_right)
        shown = f"WRONG, exit {done.returncode}" + (f"\n{text}" if done.returncode else "")
        if said and is_right:
            shown = said[0].strip() if edit.said else "passes"
        print(f"{kind}: {edit.name}: {shown}", flush=True)
        return bool(is_right)


def compare_twins(trial: Trial) -> bool:
    """Return whether the twins alone catch enough of what the clips alone catch."""
    trial.accept(())
    with workspace(SETTINGS) as clone, workspace(SETTINGS) as private:
        # The twins are made in a copy, so that the first workspace checks only clips.
        shutil.copytree(trial.root, private, dirs_exist_ok=True)
        doit(private, "twin")
        doit(private, "accept")
        shutil.copytree(private / "twins", clone / "twins")
        twins = Trial(clone, trial.only)
        is_quiet = twins.check(f"twins, {trial.only}", Edit("the same build", "", ""))
        by_twins = [edit for edit in REGRESSIONS if twins.check("twins", edit)]
    by_clips = [edit for edit in REGRESSIONS if trial.check("clips", edit)]
    both = [edit for edit in by_clips if edit in by_twins]
    print(f"The clips catch {len(by_clips)}. The twins catch {len(both)} of those, ", end="")
    print(f"and {len(by_twins) - len(both)} more.")
    return is_quiet and len(both) >= 0.9 * len(by_clips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--only", default="", help="try only the builds with this in their line")
    parser.add_argument("--twins", action="store_true", help="compare the twins with the clips")
    options = parser.parse_args()
    if options.twins:
        with workspace(SETTINGS) as root:
            make_samples(root, options.seed)
            sys.exit(not compare_twins(Trial(root, options.only)))
    if not (other := os.environ.get("OTHER_FFMPEG")):
        parser.error("set OTHER_FFMPEG to the bin folder of a second ffmpeg")
    with workspace(SETTINGS) as root:
        make_samples(root, options.seed)
        trial = Trial(root, options.only)
        trial.accept(FIXTURES)
        for edit in REGRESSIONS:
            trial.check("regression", edit)
        for number in range(options.repeats):
            trial.check("same build", Edit(f"run {number + 1}", "", ""))
        # These take most of the time, so they come last.
        trial.accept(DEEP_FIXTURES)
        for edit in EARLY_STOPS:
            trial.check("regression", edit)
        for edit in HARMLESS:
            trial.check("harmless", edit)
        trial.check("other ffmpeg", Edit(other, 'TOOLS = ""', f"TOOLS = {other + '/'!r}"))
    for kind, tried in trial.tried.items():
        print(f"{kind}: {trial.right[kind]} of {tried} verdicts are right")
    sys.exit(trial.right != trial.tried)


if __name__ == "__main__":
    main()
