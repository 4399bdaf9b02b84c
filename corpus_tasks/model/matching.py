"""Decides whether a word that a user typed is among a file's traits or findings."""

import re
from dataclasses import dataclass
from typing import Self

from corpus_tasks.model.traits import is_language, plain, traits_called

_NEGATIONS = ("no", "non", "not", "without")
# "could not decode" is about decoding, where "not interlaced" is not about interlacing.
_NEGATED_BEFORE = re.compile(
    r"(?i:(?<![a-z])(?<!could )(?<!can )(?<!did )(?<!does )(?<!do )"
    rf"({'|'.join(_NEGATIONS)})[ _-]?|(?<![a-z])(de|un)-?)$"
)
_NEGATED_AFTER = re.compile(r"\"? ?[:=] ?\"?(false|no|off|0)\b(?![ .]\w)", re.IGNORECASE)
# A word starts at a capital too, as in "DecodeErrors". A dot between digits parts nothing.
_START = r"(?:(?<![^\W_])(?<!\d\.)|(?<=[a-z])(?=[A-Z]))"
_END = r"(?:(?![^\W_])(?!\.\d)|(?<=[a-z])(?=[A-Z]))"
# A word of this many letters may be the start of a longer one, as "subtitle" is.
_SHORTEST_STEM = 4


@dataclass(frozen=True, slots=True)
class Word:
    """A word or phrase to look for. It is text, and never a pattern."""

    typed: str
    _traits: frozenset[str]  # those that it stands for, as `plain` spells them
    _pattern: re.Pattern[str]

    @classmethod
    def of(cls, typed: str) -> Self:
        meant = traits_called(typed)
        # As words in a message, "de", "it" and "no" are not languages.
        is_code = len(typed) == 2 and any(map(is_language, meant))
        spellings = meant if is_code else [typed, *meant]
        pattern = re.compile(f"{_START}(?:{'|'.join(map(_pattern_of, spellings))})")
        return cls(typed, frozenset(map(plain, spellings)), pattern)

    def is_trait(self, trait: str) -> bool:
        return plain(trait) in self._traits or self.is_in(trait)

    def is_in(self, text: str) -> bool:
        """Return whether the text has this word, other than to deny it."""
        return any(
            not _NEGATED_BEFORE.search(text, max(found.start() - 20, 0), found.start())
            and not _NEGATED_AFTER.match(text, found.end())
            for found in self._pattern.finditer(text)
        )


def words_in(typed: list[str]) -> list[Word]:
    """Return the words to look for. A negation and the next word are one, as in "no audio"."""
    phrases: list[str] = []
    for word in filter(None, map(str.strip, typed)):
        is_denied = phrases and phrases[-1].casefold() in _NEGATIONS
        phrases.append(f"{phrases.pop()} {word}" if is_denied else word)
    return [*map(Word.of, phrases)]


def _pattern_of(spelling: str) -> str:
    is_stem = len(spelling) >= _SHORTEST_STEM and spelling[-_SHORTEST_STEM:].isalpha()
    return f"(?i:{re.escape(spelling)}){'' if is_stem else _END}"
