"""All text that came from the user, their files or their subject reaches the page through here.

Redaction lets through only what is known to be the product's own word. Searching for private names
would not do: a track's title in a message, or a note, is on no list.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from corpus_tasks.corpus.workspace import Workspace
from corpus_tasks.model.build import Build
from corpus_tasks.model.shapes import SIGNATURES
from corpus_tasks.report.redaction import Censor
from corpus_tasks.report.words import printable
from corpus_tasks.subjects.probe.detections import NAMING
from corpus_tasks.subjects.probe.subject import State
from corpus_tasks.verdicts.compare import UNCLASSIFIED
from corpus_tasks.verdicts.privacy import salt_of

_OWN_WORDS = {*SIGNATURES, UNCLASSIFIED, *State, "failed", "ignored"}
_OWN_WORDS |= {"full", "reduced", "synthetic", "quick", ""}
_EXIT = r"(exit|signal) \d+"
_FORMAT = rf"({'|'.join(sorted(NAMING))}): [a-z0-9_]+"
_VERSION = re.compile(r"(ffmpeg )?\d+(\.\d+)+")


class Voice:
    """Says everything."""

    def name(self, name: str) -> str:
        return printable(name)

    def term(self, word: str) -> str:
        """A finding, or another word that may be the product's own."""
        return printable(word)

    def remark(self, text: str) -> str:
        """Free text, which the page can do without."""
        return printable(text)

    def size(self, count: int) -> int:
        return count

    def build(self, build: Build) -> str:
        return printable(build.described())


@dataclass(frozen=True)
class Redacting(Voice):
    id_of: Callable[[str], str]
    words: Collection[str]
    pattern: str

    def name(self, name: str) -> str:
        return self.id_of(name)

    def term(self, word: str) -> str:
        return word if word in self.words or re.fullmatch(self.pattern, word) else self.id_of(word)

    def remark(self, text: str) -> str:
        return ""

    def size(self, count: int) -> int:
        """To the byte, a size is enough to look a published file up."""
        return round(count, 3 - len(str(count)))

    def build(self, build: Build) -> str:
        version = _VERSION.match(build.version) if build.kind != "command" else None
        return build.model_copy(update={"version": version[0] if version else ""}).described()


def redacting(workspace: Workspace) -> Voice:
    known = workspace.builds.reference.vocabulary() if workspace.all_samples else []
    words = _OWN_WORDS | {finding.partition(": ")[2] for finding in known}
    pattern = f"{_EXIT}|{_FORMAT}" if workspace.settings.subject.kind == "probe" else _EXIT
    return Redacting(Censor((), salt_of(workspace)).id_of, words, pattern)
