"""Picks the error lines out of a command's output, for a user who gave no pattern.

A line that is wrongly taken for an error can only make the result larger, so doubtful lines count.
Banners, listings, progress and statistics do not, since they change with every cut.
"""

import re
from collections.abc import Iterable, Iterator

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_COMPLAINT = re.compile(
    r"(?:error|exception|warning)\b|\b(?:abort|assert|bad\b|broken|can(?:no|')t\b|corrupt"
    r"|could(?: no|n')t\b|critical|damaged|errors\b|fail|fatal|illegal|incomplete|incorrect|invalid"
    r"|malformed|mismatch|missing|not (?:found|supported)|out of (?:bounds|memory|range)|overflow"
    r"|overread|panic|truncat|unable|underflow|unexpected|unknown|unrecogni[sz]ed|unsupported)",
    re.IGNORECASE,
)
# ffmpeg's parsers and decoders speak only of what is wrong, often in none of those words.
_FROM_LIBAV = re.compile(
    r"\[(?!lib|Parsed_|out#|graph|auto_|swscaler)[^\[\]]+ @ (?:0x)?[0-9a-f]+\] "
)
_NOISE = re.compile(
    r"^\s|^$"  # Listings, a file's own tags and the frames of a traceback are indented.
    r"|^(?:Input|Output) #\d|^Stream mapping:|^Press \[q\]|^Traceback \(|^\S+ version \S+ Copyright"
    r"|^(?:frame|size)= *[\dN]|muxing overhead:|^Progress\b|^\W*\d+(?:\.\d+)? ?%"
    r"|\] (?:Qavg:|Starting second pass|Automatically inserted|Auto-inserting|Estimating duration"
    r"|Opening '|\d+ frames left in the queue)"
    r"|(?i:deprecat)"
)
_ALL_IS_WELL = re.compile(
    r"(?:^|, |with )0 (?:\w+ )?(?:error|failure|warning)s\b"
    r"|\b(?:no|without) (?:error|failure|warning)s?\b|\b(?:error|failure|warning)s[:=] ?0\b",
    re.IGNORECASE,
)
# On stdout a tool prints what it was asked for, so only a line that calls itself an error counts.
_LABELLED = re.compile(r"(?:error|fatal|warning)\b[^:=]{0,40}: ", re.IGNORECASE)


def error_lines(stdout: Iterable[str], stderr: Iterable[str], *, failed: bool) -> Iterator[str]:
    """Yield the lines that say what went wrong. Paths must be masked already.

    If the command failed and no line looks like an error, its last line on stderr counts.
    """
    last, has_error = "", False
    for line in filter(_LABELLED.match, _without_noise(stdout)):
        has_error = True
        yield line
    for line in _without_noise(stderr):
        last = line
        if _COMPLAINT.search(_ALL_IS_WELL.sub("", line)) or _FROM_LIBAV.match(line):
            has_error = True
            yield line
    if failed and last and not has_error:
        yield last


def _without_noise(lines: Iterable[str]) -> Iterator[str]:
    plain = (_COLOUR.sub("", line).rstrip() for line in lines)
    return (line for line in plain if not _NOISE.search(line))
