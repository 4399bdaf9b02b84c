"""Makes outputs with real tools, and says how their fingerprints differ."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from corpus_tasks.media.fingerprint import fingerprint_outputs
from corpus_tasks.model.output_changes import output_changes

# The two channels and the seconds all differ, as they do in a recording.
SOUND = "aevalsrc='0.3*sin(2000*t)*(1.1+sin(4*t+t*t))|0.1*sin(7000*t)*(1.1+sin(4*t+t*t))':s=48000"
PICTURE = "testsrc2=s=160x96:r=24,gblur=0.6,eq=brightness='0.15*sin(3*t+t*t/2)':eval=frame"
ENCODE = "-c:v libx264 -preset veryfast -threads 1 -c:a ac3"


def ffmpeg(source, options, target, program="ffmpeg"):
    inputs = ["-i", source] if source else []
    argv = [program, "-v", "error", "-nostdin", "-y", *inputs, *shlex.split(options), target]
    subprocess.run(argv, check=True)
    return target


def make_recording(target, seconds=4):
    sources = f'-f lavfi -i "{PICTURE}" -f lavfi -i "{SOUND}" -t {seconds}'
    return ffmpeg(None, f"{sources} {ENCODE} -crf 16 -g 24 -metadata:s:a language=eng", target)


def left_in(folder, source, *, out_folder=None):
    """The fingerprints of all in a folder, beside a copy that was not touched."""
    return fingerprint_outputs(
        source, "film.mkv", copy_folder=folder, out_folder=out_folder, untouched=True
    )


def fingerprint(source, output):
    """The fingerprints of a run that left this one file."""
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        os.link(output, Path(folder, "result"))
        return left_in(Path(folder), source)


def sentences(before, after):
    return [str(change) for change in output_changes(before, after)]
