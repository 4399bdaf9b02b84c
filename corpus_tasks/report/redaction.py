"""Decides what may be shown outside the workspace: in a CI log, a verdict file or a shared page.

Only words that are known to be safe get through. Searching for private ones would not do, since a
title inside a file, a note, or a name in the form of a URL is on no list. Every other word becomes
an id: a hash keyed with the baseline's secret, so that a guess cannot be confirmed from a log.
"""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from blake3 import blake3

from corpus_tasks.check.baseline import PUBLIC_FOLDERS, Baselines
from corpus_tasks.check.corpus_files import TWIN
from corpus_tasks.check.privacy import private_names, salt_of
from corpus_tasks.errors import CorpusError
from corpus_tasks.messages import Message
from corpus_tasks.model.differences import UNCLASSIFIED, findings_in
from corpus_tasks.model.rules import OWN_KEYS
from corpus_tasks.model.shapes import SIGNATURES
from corpus_tasks.stages.twin_folder import TwinFolder
from corpus_tasks.subjects.command import CommandSettings
from corpus_tasks.subjects.kinds import subject_class
from corpus_tasks.subjects.probe.detections import NAMING
from corpus_tasks.workspace.samples import MEDIA_EXTENSIONS, OUR_FILES
from corpus_tasks.workspace.workspace import Workspace

_ID = re.compile(r"id-[0-9a-f]{10}")
_FOLDERS = ("full", "reduced", "synthetic")
_OWN_WORDS = {*SIGNATURES, UNCLASSIFIED, "failed", "ignored", "quick", "", *_FOLDERS, "corpus.toml"}
_OWN_WORDS |= {
    *OWN_KEYS,
    *OUR_FILES,
    *(f"{folder}/{name}" for folder in (*_FOLDERS, "twins") for name in OUR_FILES),
}
_EXTENSIONS = {*MEDIA_EXTENSIONS, "jpg", "jpeg", "png", "json", "log", "m3u8", "srt", "plexcleaner"}
_EXIT = r"(exit|signal) \d+|hang"
_OUTPUT = rf"(\{{out\}}/)?\{{stem\}}\.(?i:{'|'.join(sorted(_EXTENSIONS))})"
_FORMAT = rf"({'|'.join(sorted(NAMING))}): [a-z0-9_]+"
_PLACE = re.compile(rf"({'|'.join(_FOLDERS)})/(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Redactor:
    """A filter that replaces every word that is not known to be safe with an id."""

    salt: str
    words: Collection[str] = frozenset()
    pattern: str = _EXIT

    def __call__(self, text: str) -> str | None:
        """Return what may be shown of a line, or None if nobody has marked any of it as safe."""
        if isinstance(text, Message):
            return text.redacted(self.word)
        return None if text else ""

    def word(self, word: str) -> str:
        """Return the word if it is known to be safe, and else its id."""
        if word in self.words or re.fullmatch(self.pattern, word):
            return word
        # A file has one id, whichever collection a line names it in.
        place = _PLACE.fullmatch(word)
        return f"{place[1]}/{self.id_of(place[2])}" if place else self.id_of(word)

    def id_of(self, name: str) -> str:
        keyed = f"{self.salt} {name}".encode(errors="surrogatepass")
        return f"id-{blake3(keyed).hexdigest(5)}"


def redactor_for(workspace: Workspace) -> Redactor:
    """Return the redactor of a workspace, however much of it is broken."""
    words, patterns = {*_OWN_WORDS}, [_EXIT, _OUTPUT]
    with contextlib.suppress(CorpusError, OSError):
        subject = workspace.settings.subject
        words.update(
            subject_class(subject.kind, workspace.file_cache).safe_words(),
            workspace.settings.check.classes,
        )
        patterns += [_FORMAT] * (subject.kind == "probe")
        if isinstance(subject, CommandSettings):
            words.update(_literals(subject))
        words.update(_public_words(workspace))
    return Redactor(salt_of(workspace), words, "|".join(patterns))


def has_private_files(workspace: Workspace) -> bool:
    """Return False only where there is nothing to hide, as on a runner with only public files."""
    return bool(private_names(workspace))


def is_id(word: str) -> bool:
    return bool(_ID.fullmatch(word))


def resolve_id(workspace: Workspace, wanted: str) -> str | None:
    """Return the name or accepted finding behind an id. It needs the baseline that made the id."""
    clips = Baselines(workspace).clips.files
    findings = (finding.word for entry in clips for finding in findings_in(entry))
    redactor = Redactor(salt_of(workspace))
    known = (*private_names(workspace), *findings)
    return next((word for word in known if redactor.id_of(word) == wanted), None)


def _public_words(workspace: Workspace) -> Iterator[str]:
    """Yield the twins' names, and what the committed baselines say."""
    yield from (TWIN + name for name in TwinFolder(workspace).files)
    for part in PUBLIC_FOLDERS:
        for entry in Baselines(workspace).pinned(part).files:
            yield from (entry.file, part.mark + entry.file)
            yield from (finding.word for finding in findings_in(entry))
            yield from (output.name for output in entry.outputs or ())


def _literals(subject: CommandSettings) -> Iterator[str]:
    """Yield the words that the patterns spell out, as `(too short|no index)` does."""
    for pattern in (*subject.detections, *subject.warnings, *subject.errors):
        yield from (part.strip() for part in re.split(r"[()|^$]", pattern))
