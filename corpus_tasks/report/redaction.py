"""Replaces private names with stable ids, wherever in a text they stand.

An id is a hash keyed with the baseline's secret, so a guessed title cannot be confirmed from a log.
A name is hidden in every spelling that a message may give it. When in doubt, too much is hidden.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

from blake3 import blake3

from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.model.shapes import shape_of
from corpus_tasks.verdicts.privacy import private_names, salt_of

_ID = re.compile(r"id-[0-9a-f]{10}")
# Alone, one character or a small number gives nothing away, and is in every other sentence.
_HARMLESS = re.compile(r".?|\d{1,3}", re.DOTALL)
# A shorter spelling counts only as a whole word, since it is bound to occur inside others.
_DISTINCTIVE_LENGTH = 8


class Censor:
    """Its cost for a text does not grow with the number of names."""

    def __init__(self, names: Collection[str], salt: str) -> None:
        self._salt = salt
        self._meanings: dict[str, str] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # by first two characters
        for name in names:
            for part, meaning in _parts(name):
                for spelling in _spellings(part):
                    # A spelling that several files share stands for itself.
                    if self._meanings.setdefault(spelling, meaning) != meaning:
                        self._meanings[spelling] = spelling
                    self._lengths[spelling[:2]].add(len(spelling))
        self._meanings.update((name, name) for name in names)

    def __call__(self, text: str) -> str:
        pieces, done = [], 0
        for start in range(len(text) - 1):
            if start >= done and (spelling := self._longest_at(text, start)):
                pieces += [text[done:start], self.id_of(self._meanings[spelling])]
                done = start + len(spelling)
        return "".join([*pieces, text[done:]])

    def id_of(self, name: str) -> str:
        keyed = f"{self._salt} {name}".encode(errors="surrogatepass")
        return f"id-{blake3(keyed).hexdigest(5)}"

    def resolve(self, wanted: str) -> str | None:
        return next(
            (name for name in {*self._meanings.values()} if self.id_of(name) == wanted), None
        )

    def _longest_at(self, text: str, start: int) -> str | None:
        for length in sorted(self._lengths.get(text[start : start + 2], ()), reverse=True):
            spelling = text[start : start + length]
            if spelling in self._meanings and (
                len(spelling) >= _DISTINCTIVE_LENGTH
                or not (_splits_word(text, start) or _splits_word(text, start + len(spelling)))
            ):
                return spelling
        return None


def censor_for(workspace: Workspace) -> Censor:
    return Censor(private_names(workspace), salt_of(workspace))


def is_id(word: str) -> bool:
    return bool(_ID.fullmatch(word))


def resolve_id(workspace: Workspace, word: str) -> str | None:
    """The name behind an id. It takes the baseline that the run which printed the id had."""
    return censor_for(workspace).resolve(word)


def _parts(name: str) -> Iterator[tuple[str, str]]:
    """Each telling part of a path, with what its id resolves to."""
    *folders, base = name.split("/")
    yield from ((part, name) for part in {name, base, base.rpartition(".")[0]})
    yield from ((folder, folder) for folder in folders)


def _spellings(part: str) -> set[str]:
    found = {part, shape_of(part), repr(part)[1:-1], json.dumps(part)[1:-1]}
    if not part.isascii():
        found |= {unicodedata.normalize("NFC", part), unicodedata.normalize("NFD", part)}
        mangled = part.encode(errors="surrogateescape").decode(errors="replace")
        found |= {mangled, shape_of(mangled)}
    return {spelling for spelling in found if not _HARMLESS.fullmatch(spelling)}


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()
