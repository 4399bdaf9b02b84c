"""The samples of a workspace: which files count as media, their rules, and their hashes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine.file_cache import Digests, FileCache
from corpus_tasks.engine.files import PARTIAL_PREFIX
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import CorpusError, WrongCall, did_you_mean
from corpus_tasks.messages import Message, PrivateText
from corpus_tasks.model.catalog import Absent
from corpus_tasks.model.layout import ACCEPTED, BASELINE, CATALOG, COVERAGE, RULES, Layout
from corpus_tasks.model.reading import read_json
from corpus_tasks.model.rules import NameFinder, ResolvedRules, Rules
from corpus_tasks.model.settings import SampleSettings
from corpus_tasks.workspace.jobs import Journal
from corpus_tasks.workspace.sidecars import SidecarNames

_VIDEO = """
    264 265 3g2 3gp asf av1 avc avi divx dv dvr-ms evo f4v flv h264 h265 hevc ivf m1v m2p m2t m2ts
    m2v m4s m4v mjpeg mk3d mkv mod mov mp4 mpe mpeg mpg mpv mts mxf nut obu ogm ogv qt rm rmvb tod
    tp trp ts vc1 vob vro webm wmv wtv xvid y4m
"""
_AUDIO = """
    aac ac3 aif aiff alac amr ape au caf dff dsf dts dtshd eac3 ec3 flac m4a m4b mka mks mlp mp2 mp3
    mpa mpc oga ogg opus ra spx thd tta w64 wav weba wma wv
"""
MEDIA_EXTENSIONS = frozenset((_VIDEO + _AUDIO).split())

OUR_FILES = frozenset({CATALOG, COVERAGE, RULES, BASELINE})
# A title may start with an ellipsis. The others are where storage keeps thumbnails and the deleted.
_HIDDEN = re.compile(r"/(?:\.[^.]|(?:@eaDir|#recycle|\$RECYCLE\.BIN|__MACOSX)/)")


@dataclass(frozen=True, slots=True)
class Sidecars:
    """The files of one collection that fit the `sidecars` setting."""

    names: SidecarNames
    files: dict[str, HashedFile]  # those that could be read

    def fault_of(self, name: str) -> str | None:
        """Return why this file's sidecars cannot be used, if they cannot."""
        lacking = next((at for at in self.names.of(name) if at not in self.files), None)
        return lacking and Message("its sidecar {at} cannot be read. Make it readable.", at=lacking)


@dataclass(frozen=True)
class Samples:
    """The files in full/. Each part is read when it is first needed, on the main thread."""

    layout: Layout
    settings: SampleSettings
    rules_file: Path
    file_cache: FileCache
    journal: Journal
    _sidecars: dict[Path, Sidecars] = field(default_factory=dict)

    @property
    def all_names(self) -> list[str]:
        """Every sample's name, including those that a rule skips."""
        return self._sorted_out[0]

    @property
    def other_files(self) -> int:
        """The number of files in full/ that are not samples."""
        return self._sorted_out[1]

    @cached_property
    def names(self) -> list[str]:
        """The names of the samples that no rule skips."""
        skipped = {absent.file for absent in self.skipped}
        return [name for name in self.all_names if name not in skipped]

    @cached_property
    def skipped(self) -> tuple[Absent, ...]:
        rules = sorted(self.rules.by_sample.items())
        return tuple(Absent(file=name, reason=own.skip.reason) for name, own in rules if own.skip)

    @cached_property
    def digests(self) -> Digests:
        """The samples' hashes. One whose sidecar cannot be read counts as unreadable."""
        found = self.file_cache.digests(self.file_cache.stats.tree(self.layout.full), self.names)
        sidecars = self.sidecars_in(self.layout.full)
        for name in [*found.of] if sidecars.names.fitting else ():
            if fault := sidecars.fault_of(name):
                found.unreadable[name] = fault
                del found.of[name]
        return found

    @cached_property
    def written_rules(self) -> Rules:
        """The rules file as it stands, before its keys are matched with samples."""
        content = self.file_cache.read(self.rules_file) or b""
        return read_json(Rules, content, self.layout.shown(self.rules_file))

    @cached_property
    def rules(self) -> ResolvedRules:
        """The rules of each sample, or of each clip on a machine that has only the clips."""
        names = self.all_names or self.media_in(self.layout.reduced)
        rules = self.written_rules.resolve(frozenset(names), self.layout.shown(self.rules_file))
        for message in rules.absent:
            self.journal.remind(message)
        for name, own in sorted(rules.by_sample.items()):
            if own.skip:
                self.journal.remind(skip_notice(name, own.skip.reason))
        return rules

    def media_in(self, collection: Path) -> list[str]:
        """Return the names of the media files in any collection."""
        return sort_out(self.file_cache.stats.tree(collection).files, self.settings)[0]

    def file(self, name: str) -> HashedFile:
        return self.file_in(self.layout.full, name, self.digests.of[name])

    def file_in(self, collection: Path, name: str, digest: str) -> HashedFile:
        """Return a file of a collection, as a subject is to see it."""
        signature = self.file_cache.stats.tree(collection).files[name]
        return self.as_sample(
            HashedFile(collection / name, "", digest, signature), name, collection
        )

    def as_sample(self, file: HashedFile, name: str, collection: Path | None = None) -> HashedFile:
        """Return the file with this sample's base name, timeout and sidecars.

        The sidecars are those in `collection`, or by default those beside the sample's clip.
        """
        rule, sidecars = (
            self.rules.of(name).timeout,
            self.sidecars_in(collection or self.layout.reduced),
        )
        if fault := sidecars.fault_of(name):
            raise CorpusError(Message("{name}: {fault}", name=name, fault=fault))
        file = replace(file, name=name.rpartition("/")[2], timeout=rule.seconds if rule else None)
        return sidecars.names.attached(file, name, sidecars.files)

    def sidecar_keys(self, name: str) -> tuple[str, ...]:
        """Return `HashedFile.sidecar_keys` of a sample, at no cost if it has no sidecars."""
        has_any = self.settings.sidecars and name in self.digests.of
        return self.file(name).sidecar_keys if has_any else ()

    def sidecars_in(self, collection: Path) -> Sidecars:
        if not self.settings.sidecars:
            return Sidecars(SidecarNames(()), {})
        if collection not in self._sidecars:
            tree = self.file_cache.stats.tree(collection)
            names = sidecar_names([*tree.files], self.settings)
            digests = self.file_cache.digests(tree, names.fitting).of.items()
            files = {at: HashedFile(collection / at, "", it, tree.files[at]) for at, it in digests}
            self._sidecars[collection] = Sidecars(names, files)
        return self._sidecars[collection]

    def forget_sidecars(self, collection: Path) -> None:
        """Have a collection's sidecars looked for anew, after this run has changed them."""
        self._sidecars.pop(collection, None)

    def find(self, typed: str, among: list[str] | None = None) -> str:
        """Return the name of the sample that a user means by a path or a base name."""
        names = self.all_names if among is None else among
        for collection in (self.layout.full, self.layout.reduced):
            typed = typed.removeprefix(f"{collection}/")
        finder = self._finder if among is None else NameFinder(frozenset(among))
        match finder.find(typed) or finder.find(typed.removeprefix("reduced/")):
            case [name]:
                return name
            case [first, second, *_]:
                raise WrongCall(f"'{typed}' fits {first} and {second}. Give the whole path.")
        hint = did_you_mean(typed, names, otherwise="Give its path inside full/.")
        raise WrongCall(f"there is no sample '{typed}'. {hint}")

    @cached_property
    def _finder(self) -> NameFinder:
        return NameFinder(frozenset(self.all_names))

    @cached_property
    def _sorted_out(self) -> tuple[list[str], int]:
        return sort_out(self.file_cache.stats.tree(self.layout.full).files, self.settings)


def skip_notice(name: str, reason: str) -> Message:
    """Return the line that tells of a skipped sample. The reason is as private as the name."""
    why = PrivateText(f": {reason}", instead="")
    return Message("{name}: skipped by a rule{why}", name=name, why=why)


def sort_out(names: Iterable[str], settings: SampleSettings) -> tuple[list[str], int]:
    """Return the media among these relative paths, in order, and how many others there are.

    Sidecars count as neither.
    """
    theirs = [name for name in names if not is_bookkeeping(name)]
    media = [name for name in theirs if looks_like_media(name) or _matches(name, settings.include)]
    if settings.exclude:
        media = [name for name in media if not _matches(name, settings.exclude)]
    if sidecars := sidecar_names(theirs, settings).of_all(media):
        media = [name for name in media if name not in sidecars]
    return sorted(media), len(theirs) - len(media) - len(sidecars)


def sidecar_names(names: Iterable[str], settings: SampleSettings) -> SidecarNames:
    """Return those of these relative paths that may be sidecars."""
    globs = settings.sidecars
    fitting = (name for name in names if _matches(name, globs) and not is_bookkeeping(name))
    return SidecarNames(fitting if globs else ())


def is_bookkeeping(name: str) -> bool:
    """Return whether this file of a collection is one of this program's records."""
    return name in OUR_FILES or PARTIAL_PREFIX in name or name.startswith(f"{ACCEPTED}/")


def looks_like_media(name: str) -> bool:
    stem, _, extension = name.rpartition(".")
    return bool(stem) and extension.lower() in MEDIA_EXTENSIONS and not _HIDDEN.search("/" + name)


def _matches(name: str, globs: tuple[str, ...]) -> bool:
    """Return whether a glob fits the path or base name in any letter case, or is the name."""
    forms = (name.lower(), name.rpartition("/")[2].lower())
    return any(
        form == glob or fnmatchcase(form, glob) for glob in map(str.lower, globs) for form in forms
    )
