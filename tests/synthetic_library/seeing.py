"""What the media tools see in a file."""

import json
import subprocess


def tool(*argv):
    return subprocess.run([*map(str, argv)], capture_output=True, text=True, errors="replace")


def probe(file, *more):
    shown = ("-show_streams", "-show_format", "-show_chapters", "-count_packets", *more)
    return json.loads(tool("ffprobe", "-v", "error", *shown, "-of", "json", file).stdout)


def identify(file):
    return json.loads(tool("mkvmerge", "-J", file).stdout)


def errors(file):
    """All that ffmpeg says while it decodes the video and audio."""
    tracks = ("-map", "0:V?", "-map", "0:a?", "-vf", "select=0")
    return tool("ffmpeg", "-nostdin", "-v", "error", "-i", file, *tracks, "-f", "null", "-").stderr


def side_data(section):
    return {each["side_data_type"]: each for each in section.get("side_data_list", ())}


def of_stream(listed, index):
    return [each for each in listed if each.get("stream_index") == index]
