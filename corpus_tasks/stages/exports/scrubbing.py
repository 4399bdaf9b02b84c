"""Replaces all text that is not known to be harmless.

Allow-lists of fields, words and phrases decide what stays. So a field or a message that nobody
foresaw loses its text, and cannot leak it.

A placeholder is a hash of the text together with a secret that the export does not hold: the hash
of the sample's content. Equal texts get equal placeholders in every tool's report and on every
machine, and nobody without the sample can test a guess.
"""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.model.shapes import FILE
from corpus_tasks.stages.exports.commands import MEDIAINFO
from corpus_tasks.stages.exports.fields import Kind, kind_of

NEUTRAL_DAY = "2000-01-01"

_WORD = re.compile(r"[^\W_]+")
# Longer hexadecimal could spell a text.
_NUMBER = re.compile(r"[0-9]+(?:[xe][0-9]+)?|0x[0-9a-fA-F]{1,8}|0xADDR")
_MEASURE = re.compile(r"-?[0-9:.]+")
_DATE = re.compile(r"(UTC )?\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[+-]\d\d:?\d\d)?")
_CODE = r"[a-z]{2,3}(-(Hans|Hant|Latn|Cyrl|Arab))?(-([A-Z]{2}|\d{3}))?"
_LANGUAGES = re.compile(rf"({_CODE})?((,| / )({_CODE})?)*")
# PlexCleaner finds these even inside a word, and `probe` knows their negation.
_FLAG_WORD = re.compile(r"(non.|not )?(sdh|cc|commentary|forced)", re.IGNORECASE | re.ASCII)
_PATH = re.compile(r"""(?<![\w<>\]:#])(?:file:|[A-Za-z]:|~|\.+)?[/\\][^\s'"/\\][^'"|:]*(?<! )""")


@cache
def built_in_words() -> frozenset[str]:
    return words_in(Path(__file__).with_name("words.txt").read_text(encoding="utf-8"))


@cache
def _built_in_phrases() -> list[re.Pattern[str]]:
    lines = Path(__file__).with_name("phrases.txt").read_text(encoding="utf-8").splitlines()
    return [re.compile(re.escape(line)) for line in lines if line and not line.startswith("# ")]


def words_in(listing: str) -> frozenset[str]:
    lines = (line for line in listing.lower().splitlines() if not line.startswith("# "))
    return frozenset(word for line in lines for word in line.split())


@dataclass
class Scrubber:
    """Scrubs the text of one file. Give it ffprobe's report, the others, and then messages."""

    secret: str
    # None for a file that holds nothing private, whose technical words may all stay.
    vocabulary: Set[str] | None
    withheld: set[str] = field(default_factory=set)  # the words that messages have lost

    _constants: set[str] = field(default_factory=set)
    _private: set[str] = field(default_factory=set)
    _unlisted: set[tuple[str, str]] = field(default_factory=set)  # keys in lower case, and values

    def report(self, tool: str, value: Any, kind: Kind = Kind.TECHNICAL) -> Any:
        """Return a tool's JSON scrubbed, with its structure and the types of its values kept."""
        if isinstance(value, dict):
            return dict(self._field(tool, key, inner, kind) for key, inner in value.items())
        if isinstance(value, list):
            return [self.report(tool, inner, kind) for inner in value]
        if value is None or value in ("", FILE) or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self._text(value, kind)
        return value if kind in (Kind.TECHNICAL, Kind.CONSTANT) else self._number(value)

    def message(self, text: str) -> str:
        """Return a log line or a finding scrubbed. The file's path must be masked already."""
        text = _PATH.sub(lambda path: f"/{self.placeholder(path[0], 'path')}", text)
        for private in sorted(self._private, key=lambda each: (-len(each), each)):
            if private in text:
                text = _replace_outside_phrases(self._mention(private), self.placeholder, text)
        return _replace_outside_phrases(_WORD, partial(self._sift, self.withheld), text)

    def hide(self, text: str) -> str:
        """Return a placeholder for this text, and remove the text from all later messages."""
        if _WORD.search(text):
            self._private.add(text)
        return self.placeholder(text)

    def placeholder(self, text: str, what: str = "text") -> str:
        # Decimal, since hexadecimal may spell "cc", which implies a flag.
        return f"{what}-{self._number(text) % 10**9:09}"

    def _field(self, tool: str, key: str, value: Any, within: Kind) -> tuple[str, Any]:
        listed = within in (Kind.TECHNICAL, Kind.TAGS)
        pair = (key.lower(), value if isinstance(value, str) else "")
        if listed and (kind := kind_of(tool, key, is_tag=within is Kind.TAGS)):
            # MediaInfo lets a tag fill the field of its name. ffprobe has shown it as a tag.
            is_a_tag = tool == MEDIAINFO and pair[1] and pair in self._unlisted
            return key, self.report(tool, value, Kind.PRIVATE if is_a_tag else kind)
        self._unlisted.add(pair)
        name = self.hide(key).replace("text-", "field_")
        return name, self.report(tool, value, Kind.PRIVATE)

    def _text(self, text: str, kind: Kind) -> str:
        kept = self._kept(text, kind)
        return self.hide(text) if kept is None else kept

    def _kept(self, text: str, kind: Kind) -> str | None:
        if kind is Kind.CONSTANT:
            self._constants.update(_WORD.findall(text.lower()))
            return text
        if kind is Kind.TECHNICAL:
            return _WORD.sub(lambda word: self._sift(set(), word[0]), text)
        if kind is Kind.MESSAGE:
            return self.message(text)
        if kind is Kind.TITLE:
            return " ".join([self.hide(text), *_flag_words(text)])
        if kind is Kind.FILE_NAME:
            return " / ".join(map(self._file_name, text.split(" / ")))
        if kind is Kind.UID:
            number = self._number(text)
            return str(number) if text.isdecimal() else f"{number:032x}"
        if kind is Kind.BINARY:
            return "0" * len(text)
        kept = _well_formed(text, kind)
        if kept and kind is Kind.LANGUAGE:  # A message may repeat what the report shows.
            self._constants.update(_WORD.findall(text.lower()))
        return kept

    def _file_name(self, name: str) -> str:
        _, dot, extension = name.rpartition(".")
        known = dot and _is_in(extension, built_in_words())
        return self.hide(name) + (f".{extension}" if known else "")

    def _sift(self, withheld: set[str], word: str) -> str:
        """Return the word if it may stay. Else add it to `withheld`, and return a placeholder."""
        if self._is_allowed(word):
            return word
        withheld.add(word)
        return self.placeholder(word, "word")

    def _is_allowed(self, word: str) -> bool:
        if self.vocabulary is None or _NUMBER.fullmatch(word):
            return True
        return word.lower() in self._constants or _is_in(word, self.vocabulary)

    def _mention(self, private: str) -> str:
        """Return the pattern that finds this text in a message.

        A title such as "Audio" or "2" gives nothing away where a message has it unquoted.
        """
        is_small_number = private.isdecimal() and len(private) < 4
        is_known = private.lower() in self._constants or _is_in(private, built_in_words())
        is_common = is_small_number or is_known
        before, after = ("(?<=['\"])", "(?=['\"])") if is_common else (r"(?<![\w-])", r"(?!\w)")
        return before + re.escape(private) + after

    def _number(self, value: object) -> int:
        """Return a placeholder number that JSON holds exactly, the same for 7 as for "7"."""
        return int(key_of(self.secret, str(value))[:12], 16) + 1


class MachineScrubber(Scrubber):
    """Replaces only what comes from this machine: the dates of the file's copy, and paths."""

    def _field(self, tool: str, key: str, value: Any, within: Kind) -> tuple[str, Any]:
        is_of_the_copy = tool == MEDIAINFO and key.startswith(("File_Created", "File_Modified"))
        return key, self.report(tool, value, Kind.DATE if is_of_the_copy else Kind.CONSTANT)


def _replace_outside_phrases(
    pattern: str | re.Pattern[str], replacement: Callable[[str], str], text: str
) -> str:
    """Replace each match, unless it is only a part of a phrase on the list.

    To replace that part would also give away that the file has such a text.
    """
    spans = [found.span() for phrase in _built_in_phrases() for found in phrase.finditer(text)]

    def replace(found: re.Match[str]) -> str:
        around = (span for span in spans if span[0] <= found.start() and found.end() <= span[1])
        return found[0] if any(span != found.span() for span in around) else replacement(found[0])

    return re.sub(pattern, replace, text)


def _is_in(word: str, vocabulary: Set[str]) -> bool:
    word = word.lower()
    return word in vocabulary or re.sub("[0-9]+", "#", word) in vocabulary


def _well_formed(text: str, kind: Kind) -> str | None:
    if kind is Kind.DATE and (date := _DATE.fullmatch(text)):
        prefix, gap, fraction, zone = date.groups("")
        return f"{prefix}{NEUTRAL_DAY}{gap}00:00:00" + re.sub(r"\d", "0", fraction + zone)
    pattern = {Kind.MEASURE: _MEASURE, Kind.LANGUAGE: _LANGUAGES}.get(kind)
    return text if pattern and pattern.fullmatch(text) else None


def _flag_words(title: str) -> list[str]:
    """Return the flag words in a title, each alone or inside a word as the title had it."""
    words = []
    for found in _FLAG_WORD.finditer(title):
        around = title[: found.start()][-1:] + title[found.end() :][:1]
        inside = "x" if re.search(r"\w", around) else ""
        words.append(f"{inside}{'non-' if found[1] else ''}{found[2]}")
    return [*dict.fromkeys(words)]
