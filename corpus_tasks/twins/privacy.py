"""The second guard: it searches a twin and its recipe for the sample's names and strings.

A twin is built from its recipe alone, so this should never find anything. A word is left out of the
search only if a twin may hold it anyway, as it is a listed word or a muxer writes it.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import PurePath
from typing import get_args

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.media.tools import ffmpeg_input
from corpus_tasks.reduce.locating import run_on_host
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.facts import SampleHeader, tags_of
from corpus_tasks.twins.labels import MUXERS_TAGS
from synthetic.described import words
from synthetic.described.closed import Closed
from synthetic.described.extras import tag_values

_WORD = re.compile(r"[^\W\d_]+")
# Compressed data holds any shorter string by chance. A name of four letters is still searched for.
_FEWEST_BYTES = 5
# Subtitles have thousands of words, so chance would find one of five letters now and then.
_FEWEST_SPOKEN_BYTES = 6
_MOST_SUBTITLE_LINES = 2000
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be")
_TEXT_SUBTITLES = ("subrip", "ass", "ssa", "webvtt", "mov_text", "text")
_MARKUP = re.compile(r"<[^>]*>|\{[^}]*\}|^[\d:,> -]+$")
# What ffmpeg and mkvmerge write by themselves, besides their versions.
_OF_MUXERS = """
    matroska webm libebml libmatroska Lavf Lavc FFmpeg mkvmerge no_variable_data Service01 encoder
    VideoHandler SoundHandler SubtitleHandler DataHandler TimeCodeHandler Apple Alias Data Handler
    DURATION NUMBER_OF_FRAMES NUMBER_OF_BYTES _STATISTICS_WRITING_APP _STATISTICS_WRITING_DATE_UTC
    _STATISTICS_TAGS Xing Info LAME OggS OpusHead OpusTags Xiph.Org libVorbis libTheora reference
    libFLAC libx264 libx265 libopus libmp3lame videolan onMetaData duration width height framerate
    videodatarate videocodecid audiodatarate audiosamplerate audiosamplesize stereo audiocodecid
    filesize isomiso2avc1mp41 mdirappl WAVEFORMATEXTENSIBLE_CHANNEL_MASK WM/EncodingSettings Windows
    Media Audio Video AspectRatioX ISO MPEG-4 INFOISFT Core Composite Source Package Material Track
    jpg ttf txt application octet-stream image plain earth filler titles subtitles synthetic version
    libavcodec Reducing Environment OP1a Muxer linux VobSub index palette Script generated Styles
    ScriptType PlayResX PlayResY ScaledBorderAndShadow Format Fontname Fontsize PrimaryColour Bold
    SecondaryColour OutlineColour BackColour Italic Underline StrikeOut ScaleX ScaleY Spacing Angle
    BorderStyle Alignment MarginL MarginR MarginV Encoding Arial Events Layer Start Effect YCbCr
"""


@dataclass(frozen=True, slots=True)
class _Subtitles:
    """A program that prints the text of a file's subtitles."""

    tracks: Iterable[int]
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        outputs = (word for n in self.tracks for word in ("-map", f"0:s:{n}", "-f", "srt", "-"))
        quiet = ("ffmpeg", "-nostdin", "-v", "quiet")
        return [Step("subtitles", (*quiet, *ffmpeg_input(view.alias), *outputs))]


def subtitles_of(runner: SubjectRunner, file: HashedFile, header: SampleHeader) -> list[str]:
    """Return the first lines of a file's subtitles that are text."""
    subtitles = (track for track in header.tracks if track.get("codec_type") == "subtitle")
    tracks = [n for n, track in enumerate(subtitles) if track.get("codec_name") in _TEXT_SUBTITLES]
    if not tracks:
        return []
    with run_on_host(runner, _Subtitles(tracks), file) as raw:
        lines = (_MARKUP.sub("", line).strip() for line in raw.lines("subtitles.stdout"))
        return [*dict.fromkeys(filter(None, lines))][:_MOST_SUBTITLE_LINES]


def private_strings(
    path: str, header: SampleHeader, subtitles: Iterable[str], versions: str
) -> set[str]:
    """Return a sample's names, tags and subtitles, and their words, but for the harmless ones.

    `versions` is what the builder's tools print of themselves, as they also do in their files.
    """
    sections = (header.format, *header.streams, *header.chapters, *header.programs)
    tags = (pair for section in sections for pair in tags_of(section).items())
    texts = [*PurePath(os.path.splitext(path)[0]).parts]
    texts += (text for name, text in tags if not MUXERS_TAGS.fullmatch(name))
    found = {
        *_with_words(texts, lambda word: _size(word) + word.istitle() >= _FEWEST_BYTES),
        *_with_words(subtitles, lambda word: _size(word) >= _FEWEST_SPOKEN_BYTES),
    }
    known = f"{_vocabulary()}\n{versions.lower()}"
    known_words = {*_WORD.findall(known)}

    def is_harmless(text: str) -> bool:
        # Such a text as "Chapter 01" may be in any twin. A date or a place has more digits.
        own, digits = {*_WORD.findall(text)}, sum(map(str.isdigit, text))
        return text in known or (bool(own) and own <= known_words and digits < _FEWEST_BYTES)

    return {text for text in found if not is_harmless(text.lower())}


def leaked(strings: Iterable[str], *contents: bytes) -> list[str]:
    """Return the strings that any of the contents holds, in UTF-8 or UTF-16."""
    return sorted(
        text
        for text in strings
        if any(form in content for form in _forms(text) for content in contents)
    )


def _with_words(texts: Iterable[str], is_long: Callable[[str], bool]) -> Iterator[str]:
    return filter(is_long, (part for text in texts for part in (text, *_WORD.findall(text))))


def _size(text: str) -> int:
    return len(os.fsencode(text))


def _forms(text: str) -> list[bytes]:
    """Return the text's bytes in each encoding, as it is and in lower case."""
    cases = {text, text.lower()} if _size(text) > _FEWEST_BYTES else {text}
    wide = [each.encode(name, "surrogatepass") for each in cases for name in _ENCODINGS[1:]]
    return [*map(os.fsencode, cases), *(form for form in wide if len(form) >= _FEWEST_BYTES)]


@cache
def _vocabulary() -> str:
    """Return, in lower case, all the text that a twin or a recipe may hold."""
    kinds, names = [Closed], ["schema", "true", "false", "null"]
    for kind in kinds:
        kinds += kind.__subclasses__()
        names += (word for each in fields(kind) for word in (each.name, *_listed_in(each.type)))
    values = tag_values(get_args(words.TagKey)).values()
    return "\n".join([*names, *words.WRITTEN, *values, _OF_MUXERS]).lower()


def _listed_in(hint: object) -> Iterator[str]:
    for each in get_args(hint):
        yield from [each] if isinstance(each, str) else _listed_in(each)
