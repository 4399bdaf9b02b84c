"""Samples in the sequential formats, and what a clip of one claims and plays."""

import tempfile
from pathlib import Path

from corpus_tasks.media.cutting import SPLICERS
from tests.media.cutting_helpers import H264, OPEN_MPEG2, encoded, ffprobe, tool

NOISY = "-vn -af aeval=val(0)*random(0)*mod(floor(t*3)\\,2)"
SAMPLES = {
    "flv": ("flv", ".flv", f"{H264} -c:a aac -aac_coder fast -flvflags add_keyframe_index"),
    "vorbis": ("ogg", ".ogg", f"{NOISY} -c:a libvorbis"),
    "opus": ("ogg", ".ogg", "-vn -c:a libopus -compression_level 0"),
    "ogg-flac": ("ogg", ".ogg", "-vn -c:a flac"),
    "flac": ("flac", ".flac", f"{NOISY} -ac 2 -ar 16000 -sample_fmt s16 -frame_size 576"),
    "mp3": ("mp3", ".mp3", f"{NOISY} -b:a 32k -write_id3v1 1 -metadata title=Kept"),
    "wav": ("wav", ".wav", "-vn -ar 8000 -c:a pcm_s24le"),
    "adpcm": ("wav", ".wav", "-vn -ar 8000 -c:a adpcm_ima_wav"),
    "rf64": ("wav", ".wav", "-vn -ar 8000 -rf64 always"),
    "avi": ("avi", ".avi", "-c:v mpeg4 -bf 2 -g 12 -c:a ac3 -b:a 64k"),
    "mpg": ("mpeg", ".mpg", "-c:v mpeg1video -g 12 -q:v 2 -c:a mp2 -b:a 64k"),
    "vob": ("mpeg", ".vob", f"{OPEN_MPEG2} -q:v 2 -c:a ac3 -b:a 96k"),
}


def sample(name):
    return encoded(*SAMPLES[name][1:])


def spliced(name, data, windows, folder):
    """Splice `data`, which is in the format of the sample `name`."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    (source := folder / "source").write_bytes(data)
    target = folder / f"clip{SAMPLES[name][1]}"
    return target, SPLICERS[SAMPLES[name][0]](source, windows, target)


def claimed_seconds(path):
    return float(ffprobe(path, "-show_format")["format"]["duration"])


def played(path):
    """The errors of a strict decode, and the seconds of sound that it gives."""
    raw = path.with_name("sound.raw")
    sound = ("-map", "0:a", "-ac", "1", "-ar", "8000", "-f", "u8", raw)
    both = ("-map", "0:v?", "-map", "0:a", "-fps_mode", "passthrough", "-f", "null", "-")
    strict = ("-v", "error", "-nostdin", "-y", "-err_detect", "crccheck")
    errors = tool("ffmpeg", *strict, "-i", path, *sound, *both).stderr
    return errors, raw.stat().st_size / 8000
