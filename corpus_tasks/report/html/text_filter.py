"""The filters through which all text from the user, their files or their subject must pass."""

import re
from base64 import b64encode
from dataclasses import dataclass

from corpus_tasks.model.build import Build
from corpus_tasks.report.redaction import Redactor
from corpus_tasks.report.words import printable

_VERSION = re.compile(r"(ffmpeg )?\d+(\.\d+)+")


class TextFilter:
    """The filter that hides nothing, and only escapes what cannot be printed."""

    def name(self, name: str) -> str:
        return printable(name)

    def term(self, word: str) -> str:
        """Return a finding, or another word that may be the product's own."""
        return printable(word)

    def sentence(self, message: str) -> str:
        """Return a message, which knows the parts of it that are private."""
        return printable(message)

    def remark(self, text: str) -> str:
        """Return free text, which the page can do without."""
        return printable(text)

    def picture(self, jpeg: bytes) -> str:
        """Return a frame as an address that holds it, or "" if there is none to show."""
        return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" if jpeg else ""

    def size(self, count: int) -> int:
        return count

    def build(self, build: Build) -> str:
        return printable(build.described())


@dataclass(frozen=True)
class RedactingFilter(TextFilter):
    """The filter that lets through only what is known to be safe."""

    redactor: Redactor

    def name(self, name: str) -> str:
        return self.redactor.id_of(name)

    def term(self, word: str) -> str:
        return self.redactor.word(word)

    def sentence(self, message: str) -> str:
        return self.redactor(message) or ""

    def remark(self, text: str) -> str:
        return ""

    def picture(self, jpeg: bytes) -> str:
        return ""

    def size(self, count: int) -> int:
        """Return the size to three digits, since an exact one can identify a published file."""
        return round(count, 3 - len(str(count)))

    def build(self, build: Build) -> str:
        version = _VERSION.match(build.version) if build.kind != "command" else None
        return build.model_copy(update={"version": version[0] if version else ""}).described()
