"""Checks a file's name, container and tracks. Any clip of the file gives the same answers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.probe.header import Header
from corpus_tasks.subjects.probe.languages import language_fault
from corpus_tasks.subjects.probe.matroska import MatroskaFacts

_EXTENSIONS = {
    "matroska": {"mkv", "mka", "mks", "mk3d", "webm"},
    "mp4": {"mp4", "m4v", "m4a", "m4b", "mov", "qt", "3gp", "3g2", "f4v", "mj2"},
    "mpegts": {"ts", "m2ts", "mts", "m2t", "tp", "trp", "mpg", "mpeg"},
    "mpeg": {"mpg", "mpeg", "vob", "m2p", "ps", "mod"},
    "avi": {"avi", "divx"},
    "asf": {"asf", "wmv", "wma", "dvr-ms"},
    "flv": {"flv", "f4v"},
    "ogg": {"ogg", "ogv", "oga", "ogm", "opus"},
}
_COMMON_VIDEO = {"h264", "hevc", "av1", "vp9"}
_COMMON_AUDIO = {"aac", "ac3", "eac3", "dts", "truehd", "mp3"}
# The keys are ffmpeg's names for the flags.
_TITLES_THAT_IMPLY = {
    "forced": re.compile(r"(?<!non.)(?<!not )\bforced\b", re.IGNORECASE),
    "hearing_impaired": re.compile(r"\b(sdh|cc)\b", re.IGNORECASE),
    "comment": re.compile(r"\bcommentary\b", re.IGNORECASE),
}
_KINDS = ("video", "audio", "subtitle")


def layout_findings(name: str, header: Header, matroska: MatroskaFacts | None) -> Iterator[str]:
    yield from _extension(name, header.container)
    yield from _container(header, matroska)
    if matroska:
        header = _with_ietf_languages(header, matroska)
    for check in (_track_counts, _flags, _languages, _codecs):
        yield from check(header)


def _extension(name: str, container: str) -> Iterator[str]:
    extension = name.rpartition(".")[2] if "." in name else ""
    if extension != extension.lower():
        yield Detection.UPPER_CASE_EXTENSION
    # A rare container is misnamed only if it has the extension of a common one.
    claimed = {name for name, usual in _EXTENSIONS.items() if extension.lower() in usual}
    if container not in claimed and (claimed or container in _EXTENSIONS):
        yield Detection.EXTENSION_MISMATCH


def _container(header: Header, matroska: MatroskaFacts | None) -> Iterator[str]:
    if header.container != "matroska":
        yield Detection.CONTAINER.naming(header.container)
    if header.title or (matroska and matroska.has_tags):
        yield Detection.TAGS
    if header.has_cover_art:
        yield Detection.COVER_ART
    if header.has_attachments:
        yield Detection.ATTACHMENTS
    if matroska and not matroska.has_seek_index:
        yield Detection.SEEK_INDEX
    if matroska and None in matroska.ietf_languages:
        yield Detection.MISSING_IETF


def _with_ietf_languages(header: Header, matroska: MatroskaFacts) -> Header:
    """Return the header with its IETF tags, which override the old element that ffmpeg reads."""
    if len(header.tracks) != len(matroska.ietf_languages):
        return header
    tags = zip(header.tracks, matroska.ietf_languages, strict=True)
    tracks = (replace(track, language=tag or track.language) for track, tag in tags)
    return replace(header, tracks=tuple(tracks))


def _track_counts(header: Header) -> Iterator[str]:
    videos = len(header.of("video"))
    if videos != 1:
        yield Detection.EXTRA_VIDEO if videos else Detection.NO_VIDEO
    if not header.of("audio"):
        yield Detection.NO_AUDIO
    alike = [replace(t, flags=t.flags - {"default"}) for t in header.of("audio", "subtitle")]
    if len(set(alike)) < len(alike):
        yield Detection.DUPLICATE_TRACKS


def _flags(header: Header) -> Iterator[str]:
    defaults = Counter(track.kind for track in header.of(*_KINDS) if "default" in track.flags)
    if any(count > 1 for count in defaults.values()):
        yield Detection.REDUNDANT_DEFAULTS
    for track in header.of("audio", "subtitle"):
        for flag, title in _TITLES_THAT_IMPLY.items():
            if flag not in track.flags and title.search(track.title):
                yield Detection.IMPLIED_FLAG


def _languages(header: Header) -> Iterator[str]:
    for track in header.of(*_KINDS):
        fault = language_fault(track.language)
        if fault and (track.kind, fault) != ("video", Detection.MISSING_LANGUAGE):
            yield fault
    spoken = {track.language.lower().partition("-")[0] for track in header.of("audio")}
    if len(spoken - {"und", ""}) > 1:
        yield Detection.SEVERAL_LANGUAGES


def _codecs(header: Header) -> Iterator[str]:
    for track in header.of("video"):
        if track.codec not in _COMMON_VIDEO:
            yield Detection.VIDEO_CODEC.naming(track.codec)
    for track in header.of("audio"):
        if track.codec not in _COMMON_AUDIO:
            yield Detection.AUDIO_CODEC.naming(track.codec)
