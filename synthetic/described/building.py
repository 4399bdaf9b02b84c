"""This module writes a `MediaFile`: it chooses the muxer, and then applies the faults."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

from synthetic.builder import Builder
from synthetic.described.by_ffmpeg import mux_by_ffmpeg
from synthetic.described.by_mkvmerge import mux_by_mkvmerge
from synthetic.described.damaging import damage_file
from synthetic.described.media_file import MediaFile

_NOT_MEDIA = {
    "empty": b"",
    "html": b"<html>Synthetic</html>\n",
    "noise": random.Random(1).randbytes(4096),
    "zeros": bytes(4096),
}


def write_file(file: MediaFile, target: Path, builder: Builder) -> None:
    sound = replace(file, faults=(), suffix=None, upper_case_suffix=False)
    if file != sound:
        shutil.copyfile(builder.build(sound), target)
        damage_file(target, file.faults, builder.tools, [track.kind for track in file.tracks])
    elif file.container in _NOT_MEDIA:
        target.write_bytes(_NOT_MEDIA[file.container])
    elif file.is_by_mkvmerge:
        mux_by_mkvmerge(file, target, builder)
    else:
        mux_by_ffmpeg(file, target, builder)
