"""Reads the headers of many files with one process.

ffprobe takes one file, and its start costs several times what a header does. ffmpeg takes any
number, and prints a summary of each as it opens it, until it meets one that it cannot open.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.errors import Unavailable
from corpus_tasks.media.fingerprint.probing import contained_input

# Any other line continues a message, which may quote the file's own text.
_LINE = re.compile(r"^((?:\[[^\]\n]+ @ \w+\] )*)\[(info|error|fatal)\] (.*)", re.MULTILINE)
_STREAM = re.compile(r" +Stream #\d+:\d+(?:\[\w+\])?(?:\((.*?)\))?: (\w+): (\w+)(.*)")
_TAG = re.compile(r" {4,}(\S.*?) *: (.*)")
_BITRATE = re.compile(r"bitrate: (\d+) kb/s")
_CLOCK = re.compile(r"(\d{1,9}):(\d\d):(\d\d(?:\.\d+)?)")
# The second is what ffmpeg says of a playlist under the extension of a media file.
_REFUSAL = re.compile("Format not on whitelist|Not detecting m3u8")
# From version 7, messages name the input by its number.
_INPUT_NUMBER = re.compile(r"in#\d+")


@dataclass(slots=True)
class Stream:
    """A track or an attachment, as ffmpeg sums it up."""

    language: str
    kind: str  # such as "video" or "attachment"
    codec: str
    details: str  # the rest of its line
    tags: dict[str, str] = field(default_factory=dict)  # with its side data, by lower-case name

    @property
    def is_attachment(self) -> bool:
        return self.kind == "attachment" or self.has("attached pic")

    def has(self, flag: str) -> bool:
        return f"({flag})" in self.details


@dataclass(slots=True)
class Summary:
    """What ffmpeg says of a file when it opens it. It has no container if that failed."""

    container: str = ""  # one word, such as "matroska" or "mp4"
    seconds: float = 0.0
    kilobits: int = 0  # in a second
    has_chapters: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    streams: list[Stream] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def is_refused(self) -> bool:
        """Whether it was left closed, since its format may lead to other files."""
        return any(map(_REFUSAL.search, self.errors))

    def tracks(self, *kinds: str) -> list[Stream]:
        return [each for each in self.streams if each.kind in kinds and not each.is_attachment]


def summaries_of(paths: Sequence[Path]) -> list[Summary]:
    """Return the summary of each of these files."""
    found: list[Summary] = []
    while left := paths[len(found) :]:
        inputs = (word for path in left for word in contained_input(path))
        argv = ("ffmpeg", "-nostdin", "-hide_banner", "-v", "repeat+level+info", *inputs)
        done = process.capture(argv, seconds=120)
        *opened, failed = parse_summaries(done.stderr)
        # It always ends on an error, if only that it has no output, unless a file makes it crash.
        if done.code >= 0 and not failed.errors:
            raise Unavailable(f"ffmpeg does not work: {done.stderr[-300:]}. Reinstall it.")
        found += [*opened, failed][: len(left)]
    return found


def parse_summaries(log: str) -> Iterator[Summary]:
    """Yield the summary of each input that was opened, and last one with the errors that follow."""
    summary, errors, count = Summary(), list[str](), 0
    tags = summary.tags
    for context, level, text in _LINE.findall(log):
        if level != "info":
            errors.append(_INPUT_NUMBER.sub("input", context) + text)
        elif context:
            continue
        elif opening := re.match(rf"Input #{count}, (\w+)", text):
            yield from [summary] if count else ()
            summary = Summary("mp4" if opening[1] == "mov" else opening[1], errors=errors)
            errors, tags, count = [], summary.tags, count + 1
        elif stream := _STREAM.fullmatch(text):
            language, kind, codec, details = stream.groups("")
            summary.streams.append(Stream(language, kind.lower(), codec, details, tags := {}))
        elif text.startswith("  Duration: "):
            bitrate = _BITRATE.search(text)
            summary.seconds, summary.kilobits = seconds_in(text), int(bitrate[1]) if bitrate else 0
            tags = {}  # Those of chapters and programs follow.
        elif text == "  Chapters:":
            summary.has_chapters = True
        elif tag := _TAG.fullmatch(text):
            tags[tag[1].lower()] = tag[2]
    yield from [summary] if count else ()
    yield Summary(errors=errors)


def seconds_in(text: str) -> float:
    """Return the first time in a text, such as 01:30:00.04, or 0 if it has none."""
    clock = _CLOCK.search(text)
    return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) if clock else 0.0
