"""Picks the findings from what a helper tool printed, as PlexCleaner quotes it.

Only lines known to say nothing about the file are dropped. An unknown line stays: at worst it
keeps a sample whole, where dropping it could pass a clip that lacks the defect.
"""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_NOISE = _any_of(
    # These describe the host's hardware.
    r"libcuda|libnvidia|libnvcuvid|libva\b|^(?:qsv|nvenc|nvdec|vcn|vce): ",
    # These are the tools' banners.
    r"^(?:ffmpeg|ffprobe) version |^mkv\w+ v\d|^HandBrake (?:\d|has exited)|^Compile-time hard",
    # Progress and statistics depend on the file's length.
    r"^Last message repeated|^(?:frame|size)=|^\w+=\s*\S*$|muxing overhead|^\[Parsed_idet",
    r"^Progress: |^Encoding: task|^x26[45] \[info\]|^Multiplexing took|^The cue entries",
    # These describe the input and the output.
    r"^(?:Input|Output|Stream) #|^Duration: |^Stream mapping:|^Press \[q\]",
    r": Using the (?:demultiplexer|output module)|has been opened for writing",
    # This is the JSON syntax around mkvmerge's messages.
    r'^[\[\]{},]*$|^"\w+": ',
)
# ffmpeg prints these as it stops after an error. Which of them appear depends on thread timing.
_SHUTDOWN = _any_of(
    "Task finished with error code",
    "Terminating thread with return code",
    "Could not open encoder before EOF",
    "Nothing was written into output file",
    "^Conversion failed!",
)
_LINE_BREAK = re.compile(r" \|(?: |$)|\n")
_CLOCK = re.compile(r"^\[\d\d:\d\d:\d\d\] ")
_JSON_STRING = re.compile(r'"(.*?)(?:\\n)?",?')


def complaints(output: str) -> list[str]:
    """Return the lines that say what is wrong. Shutdown messages count only if they are alone."""
    lines = [line for line in map(_message, _LINE_BREAK.split(output)) if not _NOISE.search(line)]
    return [line for line in lines if not _SHUTDOWN.search(line)] or lines


def _message(line: str) -> str:
    if not _NOISE.search(line.strip()) and (quoted := _JSON_STRING.fullmatch(line.strip())):
        return quoted[1]
    # What is indented belongs to a dump of streams, chapters and titles.
    return "" if line.startswith("  ") else _CLOCK.sub("", line.strip())
